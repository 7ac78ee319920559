// A real entry with slots where ids, times and names stood.

package load

import (
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"
)

type template struct {
	level   byte
	caller  string
	latency time.Duration
	etcdKey string
	webhook string
	lines   int
	slots   []slot

	troubled bool // an audit event that min_latency: 500ms keeps
}

// slot appends one piece of an entry.
type slot func(dst []byte, v *variation) []byte

// variation is what makes one copy of an entry differ from the next.
type variation struct {
	now      time.Time
	slowdown float64 // stretches every duration
	traceID  int64
	uuid     string
	suffix   string // of the object's name
	prefix   string // of the webhook's name
	host     int64  // the last byte of each address
}

func (v *variation) stretch(d time.Duration) time.Duration {
	return time.Duration(float64(d) * v.slowdown)
}

var (
	latencyPattern = regexp.MustCompile(`\[(\S+)\] END$`)
	keyPattern     = regexp.MustCompile(`[ ,]key:([^ ,]+)`)
	webhookPattern = regexp.MustCompile(`(?:calling webhook "|,webhook:)([^ ,"]+)`)
)

func firstGroup(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

func compile(entry string) (*template, error) {
	header := headerPattern.FindStringSubmatch(entry)
	message := unflatten(entry[len(header[0]):])
	t := &template{
		level: header[1][0], caller: header[3], lines: 1 + strings.Count(message, "\n"),
		etcdKey: firstGroup(keyPattern, message), webhook: firstGroup(webhookPattern, message),
	}
	logged, err := time.Parse(time.TimeOnly, header[2])
	if err == nil && t.lines > 1 {
		t.latency, err = time.ParseDuration(firstGroup(latencyPattern, message))
	}
	if err != nil {
		return nil, fmt.Errorf("entry %.80q: %w", entry, err)
	}

	t.slots = append(t.slots, func(dst []byte, v *variation) []byte {
		return v.now.AppendFormat(append(dst, t.level), "0102 15:04:05.000000")
	})
	t.cut("       1 "+t.caller+"] "+message+"\n", t.rules(logged))
	return t, nil
}

// rule makes a slot for each text that its pattern finds.
type rule struct {
	pattern string
	slot    func(text string) slot
}

func fixed(s slot) func(string) slot { return func(string) slot { return s } }

var uuidRule = rule{`[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`, fixed(func(dst []byte, v *variation) []byte { return append(dst, v.uuid...) })}

func (t *template) rules(logged time.Time) []rule {
	clock := func(layout string) func(string) slot {
		return func(text string) slot {
			then, _ := time.Parse(time.TimeOnly, text[len(text)-len("15:04:05.000"):]) // the pattern is of a time
			return func(dst []byte, v *variation) []byte {
				return v.now.Add(v.stretch(then.Sub(logged))).AppendFormat(dst, layout)
			}
		}
	}
	rules := []rule{
		{`Trace\[\d+`, fixed(func(dst []byte, v *variation) []byte {
			return strconv.AppendInt(append(dst, "Trace["...), v.traceID, 10)
		})},
		uuidRule,
		{`\d\d-\w{3}-\d{4} \d\d:\d\d:\d\d\.\d{3}`, clock("02-Jan-2006 15:04:05.000")},
		{`\d\d:\d\d:\d\d\.\d{3}`, clock("15:04:05.000")},
		{`\[[\d.]+m?s\]`, fixed(func(dst []byte, v *variation) []byte {
			return append(append(append(dst, '['), v.stretch(t.latency).String()...), ']')
		})},
		{` \d+ms`, func(text string) slot {
			d, _ := time.ParseDuration(text[1:]) // the pattern is of a duration
			return func(dst []byte, v *variation) []byte {
				return append(strconv.AppendInt(append(dst, ' '), v.stretch(d).Milliseconds(), 10), "ms"...)
			}
		}},
	}
	if t.etcdKey != "" {
		rules = append(rules, rule{`/` + regexp.QuoteMeta(path.Base(t.etcdKey)) + `[,/ ]`, func(text string) slot {
			name, after := text[:len(text)-1], text[len(text)-1]
			return func(dst []byte, v *variation) []byte {
				return append(append(append(dst, name...), v.suffix...), after)
			}
		}})
	}
	if t.webhook != "" {
		rules = append(rules, rule{regexp.QuoteMeta(t.webhook), fixed(func(dst []byte, v *variation) []byte {
			return append(append(dst, v.prefix...), t.webhook...)
		})})
	}
	return append(rules, rule{`[:" \[](?:\d+\.){3}\d+`, func(text string) slot {
		network := text[:strings.LastIndexByte(text, '.')+1]
		return func(dst []byte, v *variation) []byte { return strconv.AppendInt(append(dst, network...), v.host, 10) }
	}})
}

// cut turns text into slots: by the first rule where it matches, and by the
// later ones in between.
func (t *template) cut(text string, rules []rule) {
	if text == "" {
		return
	}
	if len(rules) == 0 {
		t.slots = append(t.slots, func(dst []byte, _ *variation) []byte { return append(dst, text...) })
		return
	}
	done := 0
	for _, match := range regexp.MustCompile(rules[0].pattern).FindAllStringIndex(text, -1) {
		t.cut(text[done:match[0]], rules[1:])
		t.slots = append(t.slots, rules[0].slot(text[match[0]:match[1]]))
		done = match[1]
	}
	t.cut(text[done:], rules[1:])
}

// render appends a copy of the entry, and returns the record that it must give.
func (t *template) render(dst []byte, v *variation) ([]byte, Record) {
	for _, s := range t.slots {
		dst = s(dst, v)
	}
	want := Record{Level: string(t.level), Caller: t.caller, LatencyMs: v.stretch(t.latency).Seconds() * 1000, Lines: t.lines}
	if t.etcdKey != "" {
		want.EtcdKey = t.etcdKey + v.suffix
	}
	if t.webhook != "" {
		want.WebhookName = v.prefix + t.webhook
	}
	return dst, want
}
