// Reading JSON whole: to copy it with changes, and to make msgpack of it.

package event

import (
	"slices"
	"strconv"

	"github.com/tinylib/msgp/msgp"

	"klogstitch.example/klogstitch/internal/scan"
)

// Rewriter copies JSON with other keys or strings. Numbers stay as they are written.
type Rewriter struct {
	// Key renames a member, or drops it. object numbers the objects, from 0 for the outermost.
	Key func(object int, key []byte) (renamed []byte, keep bool)
	// Text, if set, replaces a string. key is that of the nearest member around it.
	Text func(key, text []byte) []byte

	objects int
	scratch []byte
}

// Append reports false if json is not one whole value.
func (r *Rewriter) Append(dst, json []byte) ([]byte, bool) {
	r.objects, r.scratch = 0, r.scratch[:0]
	w := scan.Walk(json, &r.scratch)
	dst = r.appendValue(dst, nil, &w)
	return dst, w.Done()
}

func (r *Rewriter) appendValue(dst, key []byte, w *scan.Walker) []byte {
	switch c := w.Peek(); {
	case c == '{':
		object := r.objects
		r.objects++
		dst = append(dst, '{')
		for more := w.Enter('{'); more; more = w.Next() {
			if key, keep := r.Key(object, w.Key()); keep {
				dst = append(r.appendValue(append(AppendJSONText(dst, key), ':'), key, w), ',')
			} else {
				w.Skip()
			}
		}
		return closeList(dst, '}')
	case c == '[':
		dst = append(dst, '[')
		for more := w.Enter('['); more; more = w.Next() {
			dst = append(r.appendValue(dst, key, w), ',')
		}
		return closeList(dst, ']')
	case c == '"' && r.Text != nil:
		return AppendJSONText(dst, r.Text(key, w.Text()))
	}
	return append(dst, w.Skip()...)
}

// closeList ends a list in which a comma follows each item.
func closeList(dst []byte, bracket byte) []byte {
	if last := len(dst) - 1; dst[last] == ',' {
		dst = dst[:last]
	}
	return append(dst, bracket)
}

// AppendFromJSON appends a JSON value as msgpack, with its keys in their order,
// less the top-level keys in except. It reports false if json is not one whole value.
func AppendFromJSON(dst, json []byte, except ...string) ([]byte, bool) {
	var scratch []byte
	w := scan.Walk(json, &scratch)
	dst = appendFromJSON(dst, &w, except)
	return dst, w.Done()
}

func appendFromJSON(dst []byte, w *scan.Walker, except []string) []byte {
	start, count := len(dst), uint32(0)
	switch w.Peek() {
	case '{':
		for more := w.Enter('{'); more; more = w.Next() {
			if key := w.Key(); slices.Contains(except, string(key)) {
				w.Skip()
			} else {
				dst, count = appendFromJSON(msgp.AppendStringFromBytes(dst, key), w, nil), count+1
			}
		}
		return slices.Insert(dst, start, msgp.AppendMapHeader(nil, count)...)
	case '[':
		for more := w.Enter('['); more; more = w.Next() {
			dst, count = appendFromJSON(dst, w, nil), count+1
		}
		return slices.Insert(dst, start, msgp.AppendArrayHeader(nil, count)...)
	case '"':
		return msgp.AppendStringFromBytes(dst, w.Text())
	}
	return appendLiteral(dst, string(w.Skip()))
}

// appendLiteral keeps a number's type, so that 691.0 stays a float.
func appendLiteral(dst []byte, text string) []byte {
	switch text {
	case "null":
		return msgp.AppendNil(dst)
	case "true", "false":
		return msgp.AppendBool(dst, text == "true")
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return msgp.AppendInt64(dst, n)
	}
	if n, err := strconv.ParseUint(text, 10, 64); err == nil {
		return msgp.AppendUint64(dst, n)
	}
	if f, err := strconv.ParseFloat(text, 64); err == nil {
		return msgp.AppendFloat64(dst, f)
	}
	return msgp.AppendString(dst, text) // beyond a float
}
