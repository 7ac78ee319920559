package ndjson

import (
	"testing"
	"time"

	"klogstitch.example/klogstitch/parser"
)

func TestTellsStoredRecordsFromLogs(t *testing.T) {
	const record = `{"record_type":"log","level":"info","message":"x"}`
	f := func(line string, want bool) {
		t.Helper()
		var d Decoder
		unpacked := false
		p := parser.New(parser.Options{KeepRaw: true}, func(r *parser.Record) {
			stored, _ := d.Unpack(r)
			unpacked = stored != nil && string(stored.Message) == "x"
		})
		p.Feed(parser.Line{Text: []byte(line)}, time.Now())
		p.Flush()
		if mayHold := MayHoldRecords([]byte(line)); unpacked != want || mayHold != want {
			t.Errorf("%s: unpacked %v, may hold %v, want %v", line, unpacked, mayHold, want)
		}
	}
	f(record, true)
	f(`{"k8s":`+record+`}`, true)
	f(`{"ts":1776694148939.5,"msg":"a user's","v":0,`+record[1:], true)
	f("2026-04-20T14:09:08.9Z stdout F "+record, true)
	f("I0420 14:09:08.939553       1 a.go:1] "+record, false)
	f(`"@timestamp","record_type"`, false)
}
