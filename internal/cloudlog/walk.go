// Finds the entries in an export, one at a time, whatever holds them: an
// array, an object with a list in it, JSON lines, or several of these in a row.

package cloudlog

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// listKeys are the keys under which an object holds its entries.
var listKeys = []string{
	"events",  // aws logs filter-log-events, get-log-events
	"results", // aws logs get-query-results
	"entries", // Cloud Logging's entries.list
	"records", // Azure Event Hubs
	"hits",    // OpenSearch and Elasticsearch, inside an object of the same name
}

var (
	errCutOff   = errors.New("the JSON is cut off")
	errNotEntry = errors.New("found a value that is not a JSON object")
)

const byteOrderMark = "\xef\xbb\xbf"

func withoutMark(text []byte) []byte { return bytes.TrimPrefix(text, []byte(byteOrderMark)) }

// lenient lets through what a log may hold.
var lenient = []jsontext.Options{jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)}

type walker struct {
	decoder jsontext.Decoder
	visit   func(o object, inList bool) error
	current object // the entry being read, as far as it got
	page    object // the members around the entries
	inList  bool   // the entries stand in an array
	count   int
	stop    error // from visit
	search  Search
}

func (w *walker) walkText(text []byte) error {
	return w.walk(bytes.NewBuffer(slices.Clip(withoutMark(text))))
}

// walk visits every entry in r. It returns visit's error, or what is wrong with the export.
func (w *walker) walk(r io.Reader) (err error) {
	w.decoder.Reset(r, lenient...)
	for err == nil {
		switch w.decoder.PeekKind() {
		case '[':
			err = w.list(nil)
		case '{':
			err = w.document()
		default:
			if isFence(w.decoder.UnreadBuffer()) {
				return nil
			}
			// The end of the input is no syntax error, and the one clean way out.
			if _, err = w.decoder.ReadToken(); err == io.EOF { //nolint:errorlint // never wrapped
				return nil
			}
			if err == nil || errors.As(err, new(*jsontext.SyntacticError)) {
				err = errNotEntry
			}
		}
	}
	var syntax *jsontext.SyntacticError
	switch {
	case w.stop != nil:
		return w.stop
	case errors.As(err, &syntax) && errors.Is(err, io.ErrUnexpectedEOF):
		err = errCutOff
	case syntax != nil:
		err = fmt.Errorf("invalid JSON: %w", syntax.Err)
	case errors.Unwrap(err) != nil:
		err = errors.Unwrap(err) // the reader's own
	}
	return fmt.Errorf("cloud log export, after %d whole entries: %w", w.count, err)
}

// document reads a top-level object: an entry, unless it holds a list of them.
func (w *walker) document() error {
	w.current, w.page, w.inList = nil, nil, false
	before := w.count
	err := eachMember(&w.decoder, w.member)
	if w.page.has("hits") {
		w.search.Hits += w.count - before
		w.search.note(w.page)
	}
	if err != nil || w.inList {
		return err
	}
	return w.deliver()
}

func (w *walker) member(d *jsontext.Decoder, key string) error {
	switch next := d.PeekKind(); {
	case w.current.isLogLine():
	case key == "logEvents" && next == '[' && w.current.has("messageType"):
		return w.subscriptionEvents()
	case slices.Contains(listKeys, key) && next == '[':
		w.page = append(w.current, member{key: key})
		return w.list(nil)
	case key == "hits" && next == '{':
		return eachMember(d, w.member)
	case w.inList && slices.Contains(searchKeys, key):
		return w.page.readMember(d, key)
	case w.inList:
		return d.SkipValue() // a page's token or statistics
	}
	return w.current.readMember(d, key)
}

// subscriptionEvents reads the list in a message of a CloudWatch subscription, which names their stream only once.
func (w *walker) subscriptionEvents() error {
	if w.current.text("messageType") == "CONTROL_MESSAGE" { // CloudWatch's check that it can deliver
		w.current, w.inList = nil, true
		return w.decoder.SkipValue()
	}
	return w.list(object{{"logStreamName", w.current.raw("logStream")}, {subscribedGroup, w.current.raw("logGroup")}})
}

// list starts each entry with the members that all have in common.
func (w *walker) list(common object) error {
	w.current, w.inList = nil, true
	return eachElement(&w.decoder, '[', func(d *jsontext.Decoder) (err error) {
		w.current = slices.Clone(common)
		if d.PeekKind() == '[' {
			err = eachElement(d, '[', w.current.readInsightsField)
		} else {
			err = eachMember(d, w.current.readMember)
		}
		if err != nil {
			return err
		}
		return w.deliver()
	})
}

func (w *walker) deliver() error {
	w.stop = w.visit(w.current, w.inList)
	w.current = nil
	w.count++
	return w.stop
}

// eachElement calls read until the array or object that comes next is closed.
func eachElement(d *jsontext.Decoder, opening jsontext.Kind, read func(*jsontext.Decoder) error) error {
	token, err := d.ReadToken()
	if err == nil && token.Kind() != opening {
		return errNotEntry
	}
	for err == nil {
		if next := d.PeekKind(); next == ']' || next == '}' || next == 0 {
			_, err = d.ReadToken() // which has the error, if the peek met one
			return err
		}
		err = read(d)
	}
	return err
}

func eachMember(d *jsontext.Decoder, read func(d *jsontext.Decoder, key string) error) error {
	return eachElement(d, '{', func(d *jsontext.Decoder) error {
		key, err := d.ReadToken()
		if err != nil {
			return err
		}
		return read(d, key.String())
	})
}
