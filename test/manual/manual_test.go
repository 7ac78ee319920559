// Package manual keeps the manual's tables and links true.
package manual

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"klogstitch.example/klogstitch/internal/encode"
	"klogstitch.example/klogstitch/internal/options"
	"klogstitch.example/klogstitch/test/internal/project"
	"klogstitch.example/klogstitch/test/internal/records"
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// rows returns the rows of three cells whose first is one name in backquotes.
func rows(t *testing.T, page string) [][]string {
	return regexp.MustCompile("(?m)^\\| `([@\\w]+)` \\| (.*?) \\| (.*) \\|$").FindAllStringSubmatch(read(t, project.Path("docs", page)), -1)
}

func TestOptionTable(t *testing.T) {
	var got, want []string
	for _, row := range rows(t, "options.md") {
		got = append(got, row[0])
	}
	for _, o := range new(options.Pipeline).PluginOptions() {
		value := "none"
		if o.Default != "" {
			value = "`" + o.Default + "`"
		}
		want = append(want, "| `"+o.Name+"` | "+value+" | "+o.Help+" |")
	}
	if !slices.Equal(got, want) {
		t.Errorf("the table should read:\n%s", strings.Join(want, "\n"))
	}
}

func TestFieldTables(t *testing.T) {
	types, meanings := map[string]string{"@timestamp": "time"}, map[string]string{}
	var names []string
	for _, row := range rows(t, "fields.md") {
		names, types[row[1]], meanings[row[1]] = append(names, row[1]), row[2], row[3]
	}
	if want := encode.Names(); !slices.Equal(slices.Sorted(slices.Values(names)), slices.Sorted(slices.Values(want))) {
		t.Errorf("the tables have %v, the records %v", names, want)
	}

	logs, _ := filepath.Glob(project.Path("testdata", "*", "*.log"))
	for _, path := range logs {
		for _, r := range records.OfCLI(t, path) {
			for name, value := range r {
				if !isOfType(value, types[name]) {
					t.Fatalf("%s is %#v, and the manual says %s", name, value, types[name])
				}
			}
			for _, name := range []string{"record_type", "level", "topic", "bottleneck", "webhook_failure", "webhook_type", "scope"} {
				if word, ok := r[name].(string); ok && !strings.Contains(meanings[name], "`"+word+"`") {
					t.Fatalf("the manual does not list %s for %s", word, name)
				}
			}
		}
	}
}

func isOfType(value any, documented string) bool {
	switch value := value.(type) {
	case string:
		return documented == "string" || documented == "time"
	case float64:
		return documented == "float" || documented == "integer" && value == float64(int64(value))
	case bool:
		return documented == "boolean" || documented == "true" && value
	case []any:
		return documented == "array"
	}
	return documented == "object"
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob(project.Path("docs", "*.md"))
	for _, page := range append(pages, project.Path("README.md"), project.Path("test", "bench", "README.md")) {
		for _, link := range regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`).FindAllStringSubmatch(read(t, page), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if _, err := os.Stat(target); err != nil || link[2] != "" && !slices.Contains(anchors(read(t, target)), link[2]) {
				t.Errorf("%s: %s leads nowhere", filepath.Base(page), link[0])
			}
		}
	}
}

func TestReadmeLinksEveryPage(t *testing.T) {
	readme := read(t, project.Path("README.md"))
	pages, _ := filepath.Glob(project.Path("docs", "*.md"))
	for _, page := range pages {
		if link := "(docs/" + filepath.Base(page) + ")"; !strings.Contains(readme, link) {
			t.Errorf("the README lacks the link %s", link)
		}
	}
}

func TestReadmeShowsARealIncident(t *testing.T) {
	example := regexp.MustCompile("(?s)\nbin/klogstitch (parse .*?)\n.*?```json\n(.*?)```").FindStringSubmatch(read(t, project.Path("README.md")))
	var shown any
	if example == nil || json.Unmarshal([]byte(example[2]), &shown) != nil {
		t.Fatal("the README has no parse command with a record after it")
	}
	cmd := exec.Command(project.CLI(t), strings.Fields(example[1])...)
	cmd.Dir = project.Path()
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(out) {
		var record any
		if json.Unmarshal(line, &record) == nil && shortens(shown, record) {
			return
		}
	}
	t.Errorf("the README's record is none of these:\n%s", out)
}

// shortens reports whether short is whole, but for some members and the ends of lists.
func shortens(short, whole any) bool {
	switch short := short.(type) {
	case map[string]any:
		members, _ := whole.(map[string]any)
		for name, value := range short {
			if !shortens(value, members[name]) {
				return false
			}
		}
		return true
	case []any:
		items, _ := whole.([]any)
		return len(short) <= len(items) && slices.EqualFunc(short, items[:len(short)], shortens)
	}
	return short == whole
}

func anchors(page string) (list []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(page, -1) {
		plain := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		list = append(list, strings.ReplaceAll(plain, " ", "-"))
	}
	return list
}
