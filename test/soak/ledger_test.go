//go:build linux

package main

import (
	"strings"
	"testing"
)

func TestLedger(t *testing.T) {
	f := func(records string, want account) {
		t.Helper()
		l := newLedger("lane")
		l.expect([]byte("a\nb\nb\n"))
		if err := l.receive(strings.NewReader(records)); err != nil {
			t.Fatal(err)
		}
		got := l.balance()
		want.written, want.example = 3, got.example
		if got != want {
			t.Errorf("%s: got %+v, want %+v", records, got, want)
		}
		if failed := l.verdict(0) != nil; failed != (want.missing+want.surplus+want.requests > 0 || want.opened != want.closed) {
			t.Errorf("%s: the verdict is %v", records, l.verdict(0))
		}
	}
	f(`{"raw":"b\na","record_type":"trace"}`+"\n"+`{"log":"b"}`, account{traces: 1})
	f(`{"raw":"a\nb\nb","record_type":"trace","incomplete":true}`, account{torn: 1})
	const all, open = `{"raw":"a\nb\nb"}` + "\n", `{"record_type":"incident","incident":{"state":"open"}}` + "\n"
	f(all+`{"record_type":"usage","usage":{"requests":7}}`, account{requests: 7})
	f(all+open, account{opened: 1})
	f(all+open+`{"record_type":"incident","incident":{"state":"closed"}}`, account{opened: 1, closed: 1})
	f(`{"raw":"a\nb"}`, account{missing: 1})
	f(`{"raw":"a\nb\nb\nb"}`, account{surplus: 1})
	f(`{"raw":"a\na\nb"}`, account{missing: 1, surplus: 1})
	f(`{"raw":"a\nb\nb"}`+"\n"+`{"raw":"a`, account{surplus: 1})
}
