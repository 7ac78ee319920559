// What a file holds, found from its first bytes: an archive, an export, a dump or a log.

package input

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"path/filepath"
	"regexp"
	"time"

	"klogstitch.example/klogstitch/internal/cloudlog"
	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/ndjson"
	"klogstitch.example/klogstitch/internal/order"
	"klogstitch.example/klogstitch/parser"
)

// content is the bytes of a file.
type content struct {
	io.Reader
	whole *io.SectionReader // the same bytes, if they can be read again
	live  bool              // a pipe, which may pause
}

var logName = regexp.MustCompile(`(?i)(^|[^a-z])(logs?|syslog|journal|messages|dmesg)([^a-z]|$)`)

func (r *reader) read(f *file, in content) error {
	if f.isCopy {
		r.skip(f.path, "a copy of another file")
		return nil
	}
	text, _, err := decompress(in, in.live, 0)
	if err != nil {
		return err
	}
	if format := extractorOf(text.head()); format != nil {
		return r.readArchive(f, format, text, in.whole)
	}
	if f.depth > 0 {
		text = newPeeker(limited{r, text}, false)
	}
	return r.readText(f, decode(text))
}

func (r *reader) readText(f *file, text *peeker) error {
	head := text.head()
	if bytes.HasPrefix(head, []byte("LPKSHHRH")) {
		const advice = "this is a systemd journal, not text: pipe it through journalctl --file"
		if f.named {
			return errors.New(advice)
		}
		r.skip(f.path, advice)
		return nil
	}
	jsonStart := cloudlog.JSONStart(head)
	isJSON, isCSV, isDump := jsonStart >= 0, cloudlog.IsCSV(head), isDump(head)
	survey := order.SurveyOf(head)
	// A pod's YAML may quote a few lines of a log.
	if isLog := f.named || len(head) == 0 || isJSON || isCSV || isDump || 4*survey.LogLines >= max(survey.Lines, 1); !isLog {
		if !isText(head) {
			r.skip(f.path, "not text")
			return nil
		}
		if isManifest(f.path) || f.component == "" && !logName.MatchString(filepath.Base(f.path)) {
			r.skip(f.path, notALog)
			return nil
		}
	}
	// A sidecar may print the audit log, and a shipper our records.
	relays := f.pod != "" && (kube.IsAuditEvent(head) || ndjson.MayHoldRecords(head))
	if !f.named && !relays && r.skipsForeign(f.place) {
		return nil
	}

	r.logs++
	if last := r.last; last == nil || last.stream != f.stream || last.run != f.run || last.compare(f.place) == 0 {
		r.parser.Flush()
	}
	r.last = f
	if r.source.WholeEntries {
		r.chooseParser(head, r.roomy)
	} else {
		r.chooseParser(head, r.tight)
	}
	line := r.enter(f, f.path)
	switch direction := survey.Direction(); {
	case isDump:
		return r.readLines(text, text.live, r.dumpFeeder(f, head))
	case isJSON:
		if title := head[:jsonStart]; !bytes.HasPrefix(title, []byte("```")) || bytes.Count(title, []byte("\n")) > 1 {
			r.feeder(line)(title, false)
		}
		_, _ = text.Discard(jsonStart) // cannot fail after Peek
		search, err := r.exportReader(f, line, text.live).ReadJSON(text)
		r.addAnswer(f.path, search)
		return err
	case isCSV:
		return r.exportReader(f, line, text.live).ReadCSV(text.Reader)
	case direction != order.OldestFirst:
		return order.Reverse(text, direction, func(turned io.Reader) error { return r.readLines(turned, false, r.feeder(line)) })
	}
	return r.readLines(text, text.live, r.feeder(line))
}

const notALog = "no log, by name or by content"

func isManifest(path string) bool { return filepath.Ext(path) == ".yaml" }

func (r *reader) skipsForeign(p place) bool {
	skips := p.foreign && r.source.ControlPlaneOnly
	if skips {
		r.skip(cmp.Or(p.pod, p.component), "not the control plane's")
	}
	return skips
}

// enter returns what the lines of f have in common. Those of another log must have been flushed.
func (r *reader) enter(f *file, origin string) parser.Line {
	r.foreign = ""
	if f.foreign {
		r.foreign = f.component
	}
	line := parser.Line{Stream: []byte(f.stream), Origin: []byte(origin), Writer: []byte(f.writer), Component: f.component}
	if f.bundled && r.source.ControlPlaneOnly { // a report shows both, and would say it twice
		line.Writer = nil
	}
	return line
}

// chooseParser goes by the start of a file, or of a very long line.
func (r *reader) chooseParser(start []byte, usual *parser.Parser) {
	next := usual
	if ndjson.MayHoldRecords(start) || kube.MayBeAuditBatch(start) {
		next = r.roomy
	} else if kube.IsAuditEvent(start) {
		next = r.tight
	}
	if next != r.parser {
		r.parser.Flush()
		r.parser = next
	}
}

func (r *reader) exportReader(f *file, whole parser.Line, live bool) cloudlog.Reader {
	line, now := parser.Line{Origin: whole.Origin}, time.Now()
	return cloudlog.Reader{
		Zone:    r.source.Parser.Location,
		Managed: r.source.Managed,
		Warn:    func(message string) { r.warn(f.path, message) },
		Emit: func(l cloudlog.Line) error {
			line.Text, line.Partial, line.Time = l.Text, l.Partial, l.Time
			line.Stream, line.Writer = append(line.Stream[:0], whole.Stream...), append(line.Writer[:0], l.Writer...)
			if l.Group != "" { // Firehose starts a file every few minutes
				line.Stream = append(line.Stream[:0], l.Group...)
			}
			if l.Log != "" {
				line.Stream = append(append(line.Stream, '/'), l.Log...)
			}
			line.Component = cmp.Or(componentOf(l.Container), whole.Component)
			if kube.MayBeAuditBatch(l.Text) {
				r.chooseParser(l.Text, r.parser)
			}
			r.parser.Feed(line, now)
			if live {
				return r.stop // an interrupt is how a pipe ends, and what it gave cannot be read again
			}
			return r.stopped()
		},
	}
}
