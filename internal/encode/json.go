// Package encode writes records as JSON and as msgpack. The code for each field
// is generated from the table in internal/fields.
package encode

import (
	"strconv"
	"time"

	"klogstitch.example/klogstitch/parser"
)

// JSON encodes records as JSON. The zero value is ready; it allocates only to
// grow the caller's buffer. It is not safe for concurrent use.
type JSON struct{ clock clock }

// AppendRecord appends r as one object, with r.Time as its @timestamp.
func (j *JSON) AppendRecord(dst []byte, r *parser.Record) []byte {
	return append(j.AppendOpenRecord(dst, r, r.Time), '}')
}

// AppendOpenRecord appends r without the closing brace, so that the caller can
// add members. A zero timestamp is left out.
func (j *JSON) AppendOpenRecord(dst []byte, r *parser.Record, timestamp time.Time) []byte {
	start := len(dst)
	if !timestamp.IsZero() {
		dst = j.AppendTime(append(dst, `,"@timestamp":`...), timestamp)
	}
	dst = j.appendRecord(dst, r)
	dst[start] = '{' // in place of the first member's comma
	return dst
}

// AppendTime appends t as a quoted RFC 3339 time in UTC.
func (j *JSON) AppendTime(dst []byte, t time.Time) []byte {
	return append(j.clock.append(append(dst, '"'), t), '"')
}

// appendTextMember leaves out an empty text. It must stay small enough to be inlined.
func appendTextMember(dst []byte, key string, text []byte) []byte {
	if len(text) == 0 {
		return dst
	}
	return AppendString(append(dst, key...), text)
}

func appendJSONPairs(dst []byte, pairs []parser.Field) []byte {
	separator := byte('{')
	for i := range pairs {
		dst = AppendString(append(dst, separator), pairs[i].Key)
		dst = AppendString(append(dst, ':'), pairs[i].Value)
		separator = ','
	}
	return append(dst, '}')
}

func (j *JSON) appendSteps(dst []byte, steps []parser.Step) []byte {
	separator := byte('[')
	for i := range steps {
		start := len(dst) + 1
		dst = append(j.appendStep(append(dst, separator), &steps[i]), '}')
		dst[start], separator = '{', ','
	}
	return append(dst, ']')
}

// appendMillis always writes a fraction: from "691", Elasticsearch would map
// the field as an integer and cut every later value.
func appendMillis(dst []byte, d time.Duration) []byte {
	if d < 0 {
		dst, d = append(dst, '-'), -d
	}
	dst = append(strconv.AppendInt(dst, int64(d/time.Millisecond), 10), '.')
	return appendNanos(dst, uint32(d%time.Millisecond)*1000)
}

// appendNanos writes the nine digits of n, less the zeros at their end, but at least one.
func appendNanos(dst []byte, n uint32) []byte {
	if n == 0 {
		return append(dst, '0')
	}
	a, b, c := &threeDigits[n/1e6%1000], &threeDigits[n/1000%1000], &threeDigits[n%1000]
	dst = append(dst, a[0], a[1], a[2], b[0], b[1], b[2], c[0], c[1], c[2])
	for dst[len(dst)-1] == '0' {
		dst = dst[:len(dst)-1]
	}
	return dst
}

var threeDigits = func() (table [1000][3]byte) {
	for n := range table {
		table[n] = [3]byte{byte('0' + n/100), byte('0' + n/10%10), byte('0' + n%10)}
	}
	return table
}()

// clock remembers the text of the last minute that it wrote, which a log
// repeats many times: see BenchmarkTime.
type clock struct {
	minute int64
	prefix []byte
}

// append gives the same text as time.RFC3339Nano in UTC.
func (c *clock) append(dst []byte, t time.Time) []byte {
	unix := t.Unix()
	second := (unix%60 + 60) % 60
	if minute := unix - second; minute != c.minute || c.prefix == nil {
		c.minute, c.prefix = minute, t.UTC().AppendFormat(c.prefix[:0], "2006-01-02T15:04:")
	}
	dst = append(append(dst, c.prefix...), byte('0'+second/10), byte('0'+second%10))
	if n := t.Nanosecond(); n != 0 {
		dst = appendNanos(append(dst, '.'), uint32(n))
	}
	return append(dst, 'Z')
}
