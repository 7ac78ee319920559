// The CSV of a log viewer. Each row is read as the JSON entry with the same keys.

package cloudlog

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"klogstitch.example/klogstitch/internal/ndjson"
	"klogstitch.example/klogstitch/internal/order"
)

// maxTitleLines is how many lines may stand above the header.
const maxTitleLines = 8

// The columns that hold the line and its time, in lower case: a document's, and the clouds'.
var (
	lineColumns = append([]string{"@message", "textpayload", "jsonpayload.message", "log_s", "_source", ndjson.TypeKey, "auditid"}, lineKeys...)
	timeColumns = append([]string{"timegenerated", "start_time"}, timeKeys...)
)

// table is the layout of a CSV.
type table struct {
	titleLines int
	delimiter  rune
	columns    []string
	line       int // the first of the lineColumns
}

// IsCSV reports whether head, the first lines of an input, has the header of a log viewer's CSV.
func IsCSV(head []byte) bool { return tableOf(head) != nil }

func tableOf(head []byte) *table {
	titleLines, hasTitle := 0, false
	rest := withoutMark(head)
	for line := range bytes.Lines(rest) {
		if titleLines > maxTitleLines || order.IsLogLine(line) {
			break
		}
		rest = rest[len(line):]
		for _, delimiter := range ",;\t|" {
			t := &table{titleLines: titleLines, delimiter: delimiter}
			if t.readHeader(line, rest, hasTitle) {
				return t
			}
		}
		titleLines++
		hasTitle = hasTitle || len(bytes.TrimSpace(line)) > 0 && !bytes.HasPrefix(line, []byte("sep="))
	}
	return nil
}

// readHeader reports whether line is a header. A sentence can pass for one, so the
// rows decide where it has a sentence's spaces, or no column for the time.
func (t *table) readHeader(line, rows []byte, hasTitle bool) bool {
	header, _ := t.reader(bytes.NewReader(line)).Read() // a line that is no row has no columns
	t.columns = columnsOf(header)
	t.line = slices.IndexFunc(t.columns, isOneOf(lineColumns))
	isNames := !slices.ContainsFunc(t.columns, func(name string) bool { return !columnName.MatchString(name) })
	hasTime := slices.ContainsFunc(t.columns, isOneOf(timeColumns))
	switch {
	case t.line < 0, !isNames, hasTitle && !hasTime:
		return false
	case bytes.Contains(line, []byte(string(t.delimiter)+" ")):
		return t.fit(rows) > 0
	}
	return hasTime || len(t.columns) == 1 || t.fit(rows) >= 0
}

// fit counts the rows that have the header's columns, less those that do not.
func (t *table) fit(text []byte) (fit int) {
	for rows := t.reader(bytes.NewReader(text)); ; {
		switch cells, err := rows.Read(); {
		case errors.Is(err, io.EOF):
			return fit
		case err != nil, len(cells) != len(t.columns), t.line > 0 && order.IsLogLine([]byte(cells[0])):
			fit--
		default:
			fit++
		}
	}
}

var columnName = regexp.MustCompile(`^([^\s\d{,;|][^{,;|\t]{0,200})?$`)

func columnsOf(header []string) []string {
	columns := make([]string, len(header))
	for i, name := range header {
		name = strings.ReplaceAll(strings.Trim(name, byteOrderMark+" "), `\.`, ".")
		columns[i] = strings.TrimSuffix(strings.TrimPrefix(name, "_source."), " [UTC]")
	}
	return columns
}

// isOneOf also accepts record_type under a key.
func isOneOf(names []string) func(column string) bool {
	return func(column string) bool {
		if strings.HasSuffix(column, "."+ndjson.TypeKey) {
			column = ndjson.TypeKey
		}
		return slices.Contains(names, strings.ToLower(column))
	}
}

func (t *table) reader(in io.Reader) *csv.Reader {
	rows := csv.NewReader(in)
	rows.Comma, rows.FieldsPerRecord = t.delimiter, -1
	rows.LazyQuotes = t.delimiter == '\t' // as copied from a table
	return rows
}

// ReadCSV reads an export whose head IsCSV accepts.
func (r Reader) ReadCSV(in *bufio.Reader) error {
	head, _ := in.Peek(in.Buffered())
	t := tableOf(head)
	if t == nil {
		return errors.New("the CSV has no header")
	}
	return r.sorted(func(add func(entry) error) error {
		for n := range t.titleLines + 1 {
			line, err := in.ReadBytes('\n')
			title := bytes.Trim(line, byteOrderMark+",;|\t\r\n ")
			if n < t.titleLines && len(title) > 0 && !bytes.HasPrefix(title, []byte("sep=")) && !bytes.HasPrefix(title, []byte("```")) {
				err = cmp.Or(err, add(entry{text: line}))
			}
			if err != nil && !errors.Is(err, io.EOF) {
				return err
			}
		}
		return t.readRows(in, cmp.Or(r.Zone, time.UTC), add)
	})
}

func (t *table) readRows(in io.Reader, zone *time.Location, add func(entry) error) error {
	source := &rowSource{in: in}
	rows := t.reader(source)
	var bad badLines
	for number := 1; ; number++ {
		cells, err := rows.Read()
		text := source.take(rows.InputOffset())
		var e entry
		var syntax *csv.ParseError
		switch {
		case errors.Is(err, io.EOF):
			return bad.err()
		case errors.As(err, &syntax):
			err = syntax.Err
		case err != nil:
			return errors.Join(bad.err(), fmt.Errorf("CSV, row %d: %w", number, err))
		case isFence(text), !slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) != "" }),
			len(cells) > t.line && len(cells[t.line]) < 64 && slices.Equal(columnsOf(cells), t.columns): // of the next page
			continue
		default:
			e, err = t.entry(cells, zone)
		}
		if err != nil {
			// One column's name may as well be the title of a plain log, whose lines are not quoted.
			if len(t.columns) > 1 || bytes.HasPrefix(text, []byte(`"`)) {
				bad.add(fmt.Errorf("CSV, row %d: %w", number, err))
			}
			e = entry{text: text}
		}
		if err := add(e); err != nil {
			return err
		}
	}
}

func (t *table) entry(cells []string, zone *time.Location) (entry, error) {
	if len(cells) <= t.line || strings.Join(cells[min(len(cells), len(t.columns)):], "") != "" {
		return entry{}, fmt.Errorf("it has %d cells, and the header %d", len(cells), len(t.columns))
	}
	var o object
	hasLine := false
	for i, cell := range cells[:min(len(cells), len(t.columns))] {
		column := t.columns[i]
		if cell == "" || cell == "-" || cell == "(empty)" { // Kibana's marks for no value
			continue
		}
		if isOneOf(timeColumns)(column) {
			if at := parseTime(strings.TrimSpace(cell), zone); !at.IsZero() {
				cell = at.Format(time.RFC3339Nano)
			}
		}
		if isOneOf(lineColumns)(column) {
			hasLine = true
		} else {
			cell = strings.TrimSpace(cell)
		}
		o = append(o, member{column, quote(cell)})
	}
	if !hasLine {
		o = append(o, member{t.columns[t.line], quote(cells[t.line])})
	}
	for _, m := range o {
		if prefix, isRecord := strings.CutSuffix(m.key, ndjson.TypeKey); isRecord && len(m.value) > len(`""`) {
			return storedRecord(o, prefix)
		}
	}
	return entryOf(o, true), nil
}

// The fields of a record that are not strings.
var (
	typedField = regexp.MustCompile(`_ms$|^(pid|status|line_count|deprecated|fail_open|duplicate|incomplete|truncated|invalid_utf8|ambiguous)$`)
	thousands  = regexp.MustCompile(`^\d{1,3}(,\d{3})+(\.\d+)?$`)
)

// storedRecord gives the cells of a record of klogstitch their types back. Its fields have the prefix.
func storedRecord(row object, prefix string) (entry, error) {
	var record object
	for _, m := range row {
		key, cell := strings.TrimPrefix(m.key, prefix), row.text(m.key)
		if thousands.MatchString(cell) {
			cell = strings.ReplaceAll(cell, ",", "")
		}
		switch typed := typedField.MatchString(key) && !strings.Contains(key, "."); {
		case typed && !json.Valid([]byte(strings.ToLower(cell))):
			return entry{}, fmt.Errorf("%s is %.40q: export numbers with a decimal point and no unit", key, cell)
		case typed:
			m.value = []byte(strings.ToLower(cell))
		case (key == "steps" || key == "fields") && json.Valid([]byte(cell)):
			m.value = []byte(cell)
		}
		record = append(record, member{key, m.value})
	}
	for _, key := range []string{"fields", "kubernetes"} {
		if nested := record.object(key); len(nested) > 0 && !record.has(key) {
			record = slices.DeleteFunc(record, func(m member) bool { return strings.HasPrefix(m.key, key+".") })
			record = append(record, member{key, []byte(nested.String())})
		}
	}
	return document(record), nil
}

// rowSource keeps the text of the row being read, and bounds it.
type rowSource struct {
	in     io.Reader
	text   []byte
	offset int64 // of text
}

func (s *rowSource) Read(p []byte) (int, error) {
	if len(s.text) > maxEntryBytes {
		return 0, errTooLarge
	}
	n, err := s.in.Read(p)
	s.text = append(s.text, p[:n]...)
	return n, err
}

// take returns the text up to offset.
func (s *rowSource) take(offset int64) []byte {
	row := s.text[:offset-s.offset]
	s.text, s.offset = s.text[len(row):], offset
	return row
}
