package event_test

import (
	"bytes"
	"fmt"
	"testing"

	"klogstitch.example/klogstitch/internal/event"
)

func TestRewriter(t *testing.T) {
	r := event.Rewriter{
		Key: func(object int, key []byte) ([]byte, bool) {
			return fmt.Append(bytes.Clone(key), object), string(key) != "drop"
		},
		Text: func(key, text []byte) []byte { return fmt.Appendf(nil, "%s=%s", key, text) },
	}
	f := func(json, want string, wantOK bool) {
		t.Helper()
		if got, ok := r.Append([]byte("x,"), []byte(json)); ok != wantOK || ok && string(got) != "x,"+want {
			t.Errorf("%s became %s, %v", json, got, ok)
		}
	}
	f(`{ "a" : [ "\u00e9\n", {"b":1.50,"drop":[{}]}, [], {} ], "":123456789012345678901234567890 }`,
		`{"a0":["a0=é\n",{"b1":1.50},[],{}],"0":123456789012345678901234567890}`, true)
	f(`{"drop":1}`, `{}`, true)
	for _, broken := range []string{``, `{"a":`, `{"a":"b`, `[1,`, `{} {}`, `{1:2}`} {
		f(broken, "", false)
	}
}

func TestAppendFromJSON(t *testing.T) {
	f := func(json, want string) {
		t.Helper()
		encoded, ok := event.AppendFromJSON(nil, []byte(json), "except")
		if got := string(event.AppendJSON(nil, encoded)); ok != (want != "") || ok && got != want {
			t.Errorf("%s became %s, %v", json, got, ok)
		}
	}
	f(`{"z":[-1,18446744073709551615,691.0,1e999,true,false,null,"\"\u00e9"],"except":1,"a":{"except":{}}}`,
		`{"z":[-1,18446744073709551615,691.0,"1e999",true,false,null,"\"é"],"a":{"except":{}}}`)
	f(`{"a":[1`, "")
}
