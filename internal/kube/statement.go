// Finding the signs in a line, but only where the server itself wrote them.
// Errors quote URLs, names and objects, in which a client can put any words.

package kube

import (
	"bytes"
	"slices"

	"klogstitch.example/klogstitch/internal/scan"
)

// Event is what a line reports, where that takes more than a condition to record.
type Event uint8

// The events.
const (
	EventNone Event = iota
	EventWebhookFailed
	EventWebhookDenied
	EventConversionFailed
	EventHandlerTimeout
	EventSlowApply      // etcd took long to apply a request
	EventSlowCall       // etcd took long to answer a call, applying included
	EventLeaderLost     // by a member of etcd
	EventLeaderElected  // also at each start
	EventDefragStarted  // in 3.4, whose last line gives no time
	EventDroppedMessage // for a peer, which is away or only slow
)

// Voice is what is known of a line before its words are read.
type Voice uint8

// The voices.
const (
	VoiceRoutine Voice = iota // not a warning or an error: only its first words count
	VoiceProblem
	VoiceEtcd
)

// Statement is what a line says.
type Statement struct {
	Condition string
	Subject   []byte
	Event     Event
	Text      []byte // from the sign of Event on

	voice Voice
	err   []byte
}

type place uint8

const (
	inError place = iota // at any word of a warning or an error
	atStart              // of the message or the error, at any level
	inEtcd               // at the start of etcd's own message
)

type sign struct {
	text      string
	place     place
	condition string
	event     Event
	harmless  bool // it takes back the condition of a sign that wraps it
	wraps     bool // a later sign may tell more

	// read looks at the text around the sign, for a subject or a look-alike.
	read func(s *Statement, before, rest []byte)
	// cause picks the one place in the rest at which another sign may stand.
	cause func(rest []byte) []byte
}

func signSlot(text []byte) uint8 {
	if !scan.IsLetter(text[0]) || len(text) < 3 {
		return text[0]
	}
	return text[0]*31 + text[1]*7 + text[2]
}

// signRows is the table by a hash of the first bytes, the longest sign first.
// An echo is a sign that says nothing.
var signRows = func() (rows [256][]sign) {
	all := slices.Clone(signs)
	for _, text := range echoes {
		all = append(all, sign{text: text})
	}
	slices.SortStableFunc(all, func(a, b sign) int { return len(b.text) - len(a.text) })
	for _, row := range all {
		slot := signSlot([]byte(row.text))
		rows[slot] = append(rows[slot], row)
	}
	return rows
}()

// Read replaces s by what a line says in its message and then in its error.
func (s *Statement) Read(message, err []byte, voice Voice) {
	*s = Statement{voice: voice, err: err}
	if !s.search(message) {
		s.search(err)
	}
}

// search goes through the words of text, and reports whether a sign has decided.
func (s *Statement) search(text []byte) bool {
	for at := 0; at >= 0 && at < len(text); at = nextWord(text, at) {
		if row := s.signAt(text[at:], at == 0); row != nil && s.apply(row, text, at) || s.voice == VoiceRoutine {
			return true
		}
	}
	return false
}

// isPlainName reports whether text starts with 'NAME' or /PATH: in one word, which can hide no sign.
func isPlainName(text []byte) bool {
	switch text[0] {
	case '\'':
		return bytes.Count(scan.Until(text, ' '), text[:1]) == 2
	case '/':
		return scan.HasSuffix(scan.Until(text, ' '), ":")
	}
	return false
}

func (s *Statement) signAt(text []byte, first bool) *sign {
	rows := signRows[signSlot(text)]
	for i := range rows {
		row := &rows[i]
		fits := row.place == inError && s.voice != VoiceRoutine || first && (row.place == atStart || s.voice == VoiceEtcd)
		if fits && scan.HasPrefix(text, row.text) && !isPlainName(text) {
			return row
		}
	}
	return nil
}

// causeLeads start the errors that only wrap another: the server's, gRPC's and the field manager's.
var causeLeads = []string{
	"Internal error", "rpc error: ", "failed to convert ", "failed to update ", "failed to prune ", "failed add back ", "failed to add back ",
}

// unwrap returns an error's own words, or nil where a client's text may stand before them.
func unwrap(err []byte) []byte {
	for slices.ContainsFunc(causeLeads, func(lead string) bool { return scan.HasPrefix(err, lead) }) {
		separator := ": "
		if scan.HasPrefix(err, "rpc error: ") {
			separator = " desc = "
		}
		wrapper, inner, _ := bytes.Cut(err, []byte(separator))
		// An object is given as (NAMESPACE/NAME; GROUP/VERSION, Kind=KIND), and no name has a slash.
		endsInName := bytes.Count(wrapper, []byte("/")) < 2 && scan.Contains(wrapper, "/") && scan.Contains(wrapper, "(") && !scan.Contains(wrapper, " (from ")
		if endsInName || scan.Contains(wrapper, " typed") { // the paths of the client's fields follow
			return nil
		}
		err = inner
	}
	return err
}

func (s *Statement) apply(row *sign, text []byte, at int) (decided bool) {
	rest := text[at+len(row.text):]
	if row.cause != nil {
		cause := s.err // of a structured line
		if len(rest) > 0 {
			cause = row.cause(rest)
		}
		if cause = unwrap(cause); len(cause) > 0 {
			if inner := s.signAt(cause, false); inner != nil {
				s.apply(inner, cause, 0)
			}
		}
		return true
	}
	if row.condition != "" && row.condition != DecryptionFailed || row.harmless {
		s.Subject = nil // a cache's resource is not whom etcd's trouble concerns
	}
	if row.condition != "" || row.harmless {
		s.Condition = row.condition
	}
	s.Event, s.Text = row.event, text[at:]
	if row.read != nil {
		row.read(s, text[:at], rest)
	}
	return !row.wraps
}

var endsWord = [256]bool{' ': true, '[': true, ']': true, '(': true, '=': true, '"': true, '{': true, '\n': true}

// nextWord skips quoted strings. It returns -1 where nothing more can be
// trusted: at a printed struct, a second line, or a quote that does not end.
func nextWord(text []byte, at int) int {
	for ; at < len(text); at++ {
		if !endsWord[text[at]] {
			continue
		}
		switch text[at] {
		case '{', '\n':
			return -1
		case '"':
			size := scan.QuotedEnd(text[at:])
			if size < 0 {
				return -1
			}
			at += size - 1
		default:
			return at + 1
		}
	}
	return -1
}
