package loki_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"klogstitch.example/klogstitch/internal/sink/sinktest"
)

func TestHourAndTheTypeOfAFilteredRecord(t *testing.T) {
	server := sinktest.Serve(t, sinktest.Answer(204, ""))
	s := sinktest.Open(t, "sink=loki", "endpoint="+server.URL, "label_fields=record_type,level,hour")
	filtered := sinktest.JSON(1, `{"fields":{"record_type":"log"},"record_type":"trace"}`)
	foreign := sinktest.JSON(2, `{"record_type":"order-17","level":"info"}`)
	foreign.Time = foreign.Time.Add(time.Hour).In(time.FixedZone("", 7200))
	sinktest.Deliver(t, s, filtered, foreign)

	got := regexp.MustCompile(`\{"job".*?\}`).FindAllString(string(server.Requests()[0].Content), -1)
	const want = `{"job":"klogstitch","hour":"2026-04-20T14","record_type":"trace"} {"job":"klogstitch","hour":"2026-04-20T15"}`
	if strings.Join(got, " ") != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}
