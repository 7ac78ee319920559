//go:build linux

// The proof that each line arrived once. Only lines on their way are kept.

package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strings"
	"sync"

	jsoniter "github.com/json-iterator/go"
)

// ledger follows the lines of one lane.
type ledger struct {
	name string

	mu      sync.Mutex
	due     map[string]int // written and not yet arrived
	account account
}

type account struct {
	written, missing int
	surplus          int // arrived again, changed, or was never written
	traces, torn     int // whole traces, and records marked incomplete
	requests         int // the sum of the usage records
	opened, closed   int // incidents
	example          string
}

func newLedger(name string) *ledger { return &ledger{name: name, due: map[string]int{}} }

// expect must come before the lines are written.
func (l *ledger) expect(lines []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for line := range bytes.Lines(lines) {
		l.due[string(bytes.TrimSuffix(line, []byte("\n")))]++
		l.account.written++
		l.account.missing++
	}
}

// record is Fluent Bit's with log, or ours with raw.
type record struct {
	Log        string `json:"log"`
	Raw        string `json:"raw"`
	Type       string `json:"record_type"`
	Incomplete bool   `json:"incomplete"`

	Usage    struct{ Requests int }
	Incident struct{ State string }
}

// receive reads JSON records, one a line, until their end.
func (l *ledger) receive(records io.Reader) error {
	lines := bufio.NewScanner(records)
	lines.Buffer(nil, 1<<24)
	for lines.Scan() {
		var r record
		if err := jsoniter.Unmarshal(lines.Bytes(), &r); err != nil {
			r = record{Log: "not JSON: " + lines.Text()}
		}
		l.settle(r)
	}
	return lines.Err()
}

func (l *ledger) settle(r record) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case r.Type == "usage":
		l.account.requests += r.Usage.Requests
		return
	case r.Type == "incident":
		l.noteIncident(r.Incident.State)
		return
	case r.Incomplete:
		l.account.torn++
	case r.Type == "trace":
		l.account.traces++
	}
	for line := range strings.SplitSeq(r.Log+r.Raw, "\n") {
		if l.due[line] == 0 {
			l.account.surplus++
			l.account.example = line
			continue
		}
		l.account.missing--
		if l.due[line]--; l.due[line] == 0 {
			delete(l.due, line)
		}
	}
}

func (l *ledger) noteIncident(state string) {
	switch state {
	case "open":
		l.account.opened++
	case "closed":
		l.account.closed++
	}
}

func (l *ledger) balance() account {
	l.mu.Lock()
	defer l.mu.Unlock()
	a := l.account
	for line := range l.due {
		a.example = line
		break
	}
	return a
}

// verdict is for after the stop, which ends every period and incident.
func (l *ledger) verdict(requests int) error {
	switch a := l.balance(); {
	case a.missing > 0 || a.surplus > 0:
		return fmt.Errorf("lane %s: %d lines are missing and %d are surplus, such as %.200q", l.name, a.missing, a.surplus, a.example)
	case a.requests != requests:
		return fmt.Errorf("lane %s: the usage records count %d requests, not %d", l.name, a.requests, requests)
	case a.opened != a.closed:
		return fmt.Errorf("lane %s: %d incidents were opened, and %d closed", l.name, a.opened, a.closed)
	}
	return nil
}
