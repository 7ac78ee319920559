package redact

import (
	"fmt"
	"strings"
	"testing"
)

// BenchmarkLongLine shows that the time is linear: a line's MB/s is the same at both sizes.
func BenchmarkLongLine(b *testing.B) {
	// f makes a line of names, which fill up to half of it, and then of filler.
	f := func(kind string, name func(i int) string, filler string) {
		for _, size := range []int{100_000, 900_000} {
			var line strings.Builder
			for i := 0; name != nil && line.Len() < size/2; i++ {
				fmt.Fprintf(&line, "user=%q ", name(i))
			}
			line.WriteString(strings.Repeat(filler, (size-line.Len())/len(filler)))
			b.Run(fmt.Sprint(kind, "/", size), func(b *testing.B) {
				x, text := New(everything), []byte(line.String())
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					x.Line(text)
				}
			})
		}
	}
	f("prose", nil, "an ordinary line of text ")
	f("every_length", func(i int) string { return "a" + strings.Repeat("b", i) }, "a ")
	f("shared_start", func(i int) string { return strings.Repeat("a-", i%500) + "b" }, "a-")
	f("near_miss", func(i int) string { return strings.Repeat("a-", maxPartial/2-1) + fmt.Sprint(i) }, "a-")
	f("escaped_names", func(i int) string { return fmt.Sprint(`a\b`, i) }, "a ")
	f("labels", nil, "user=")
	f("other_labels", nil, "secret:name:node cn=CN=DENY account legacy acting {] is impersonating ")
	f("question_marks", nil, "a?")
	f("queries", nil, `"/a?b",`)
	f("colons", nil, "a::")
	f("objects", nil, `auditID "requestObject":{},`)
	f("pieces", nil, "2026-04-20T14:09:35Z stderr P a\n")
}
