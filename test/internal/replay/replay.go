// Package replay moves a captured incident to another time, since an old log pages nobody.
package replay

import (
	"compress/gzip"
	"io"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"klogstitch.example/klogstitch/test/internal/project"
)

// Flooder is the user who fills a priority level in Flood, while others go on.
const Flooder = "batch"

var (
	inFlood   = regexp.MustCompile(`"stageTimestamp":"2026-12-25T15:30:3[4-8]\.`)
	floodEnd  = time.Date(2026, 12, 25, 15, 30, 39, 0, time.UTC)
	timestamp = regexp.MustCompile(`2026-12-25T[\d:.]+Z`)
)

// Flood returns five seconds of a real audit log, as if they had ended at end.
func Flood(t testing.TB, end time.Time) string {
	t.Helper()
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	file, err := os.Open(project.Path("internal", "report", "summary", "testdata", "nodes", "v1.34", "audit.log.gz"))
	check(err)
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	check(err)
	log, err := io.ReadAll(unzipped)
	check(err)

	var events strings.Builder
	for line := range strings.Lines(string(log)) {
		if inFlood.MatchString(line) {
			events.WriteString(line)
		}
	}
	return timestamp.ReplaceAllStringFunc(events.String(), func(text string) string {
		at, err := time.Parse(time.RFC3339Nano, text)
		check(err)
		return end.Add(at.Sub(floodEnd)).UTC().Format("2006-01-02T15:04:05.000000Z")
	})
}
