package e2e

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"klogstitch.example/klogstitch/test/internal/fluentbit"
	"klogstitch.example/klogstitch/test/internal/project"
	"klogstitch.example/klogstitch/test/internal/records"
)

// parseJSON is a filter that makes keys of a line of JSON, and leaves any other line.
const parseJSON = "{name: parser, match: '*', key_name: log, parser: json}"

// chains returns the filters and the output that run each plugin after another filter.
func chains(before, options string) map[string][2]string {
	plugin := "{name: klogstitch, match: '*', " + options + "}"
	return map[string][2]string{
		"filter": {before + ", " + plugin, "{name: stdout, match: '*', format: json_lines}"},
		"output": {before, plugin},
	}
}

func TestBlankEventPassesWhileAnEntryIsPending(t *testing.T) {
	fluentbit.Binary(t)
	t.Parallel()
	const log = `{"log":"panic: we survive"}` + "\n" + `{"log":"GET /a 200"}` + "\n" + `{"message":"","event":"order_paid","order":991}` + "\n"
	for name, chain := range chains(parseJSON, "flush_timeout: 200ms") {
		r := startRig(t, map[string]string{"a.log": log}, "threaded: false", chain[0], chain[1])
		r.waitFor(3)
		if list := r.finish(3); len(records.Where(list, "event", "order_paid")) != 1 {
			t.Errorf("the %s gives %v", name, list)
		}
	}
}

func TestPlantedNamesAreRedacted(t *testing.T) {
	fluentbit.Binary(t)
	t.Parallel()
	text, err := os.ReadFile(project.Path("testdata", "redaction.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	// A runtime splits this line in the middle of its URL.
	log := strings.Replace(plainLine, "a plain line", strings.Repeat("x", 16<<10-70)+" /api/v1/namespaces/a/secrets/zzsecretzz?token=zz", 1)
	var kept []string
	for line := range strings.Lines(string(text)) {
		var c struct {
			Input string
			Kept  []string
		}
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			t.Fatal(err)
		}
		log, kept = log+c.Input, append(kept, c.Kept...)
	}
	for form, c := range map[string]struct{ log, before string }{
		"raw":        {log, "{name: modify, match: '*', add: node cp-1}"},
		"parsed":     {log, parseJSON},
		"second hop": {wrapLines(log, runtimes["cri"]), "{name: klogstitch, match: '*', nest_under: k, preserve_key: on}"},
	} {
		for name, chain := range chains(c.before, "keep_raw: on, redact: 'client_ip, secret_names, url_query, usernames, audit_objects'") {
			r := startRig(t, map[string]string{"a.log": c.log}, "threaded: false", chain[0], chain[1])
			r.waitFor(strings.Count(log, "\n"))
			r.finish(strings.Count(log, "\n"))
			has := func(word string) bool { return strings.Contains(r.Stdout(), word) }
			if slices.ContainsFunc([]string{"zz", "10.77.", "requestObject"}, has) || slices.ContainsFunc(kept, func(word string) bool { return !has(word) }) {
				t.Errorf("of the %s form, the %s makes %s", form, name, strings.ReplaceAll(r.Stdout(), "xxxx", ""))
			}
		}
	}
}
