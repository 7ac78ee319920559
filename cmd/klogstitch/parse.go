// klogstitch parse.

package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"klogstitch.example/klogstitch/internal/derived"
	"klogstitch.example/klogstitch/internal/event"
	"klogstitch.example/klogstitch/internal/input"
	"klogstitch.example/klogstitch/internal/ndjson"
	"klogstitch.example/klogstitch/internal/options"
	"klogstitch.example/klogstitch/internal/redact"
	"klogstitch.example/klogstitch/internal/shape"
	"klogstitch.example/klogstitch/parser"
)

func newParseCommand() *cobra.Command {
	var pipeline options.Pipeline
	cmd := &cobra.Command{
		Use:   "parse [FILE...]",
		Short: "Print one JSON record per log entry",
		Long: `Reads files, folders, archives or standard input, and prints one JSON record per
line. It takes logs (compressed too), a copy of /var/log/pods, a minikube logs
dump, and the JSON or CSV that a cloud, OpenSearch or a log viewer exports.
From a pipe, each record of a log is printed as soon as it is whole.`,
		Example: `  klogstitch parse apiserver.log
  klogstitch parse pods.tgz
  kubectl logs -f -n kube-system kube-apiserver-cp-1 | klogstitch parse | jq
  klogstitch parse --record_types trace --min_latency 1s apiserver.log.gz
  klogstitch parse --year 2024 --timezone Europe/Berlin old.log`,
		RunE: func(cmd *cobra.Command, names []string) error {
			out := recordWriter{out: cmd.OutOrStdout(), shaper: pipeline.Shaper(false)}
			redactor := redact.New(pipeline.Redact)
			source := sourceOf(cmd, names, pipeline.NeededParser())
			source.Idle = out.flush
			leftOut := 0
			var stored ndjson.Decoder
			deriver := newDeriver(&pipeline, func(r *derived.Record) { out.add(out.shaper.ShapeOwn(&r.Record, r.Own, r.Keys), r.Time) })
			source.Managed = deriver.noteManaged
			err := input.Read(cmd.Context(), source, func(r *parser.Record) error {
				deriver.add(r)
				var keys []event.Member
				// A record of an unknown type stays text, since its fields cannot be written.
				if record, line := stored.Unpack(r); record != nil && slices.Contains(options.RecordTypes, record.Type) {
					r, keys = record, stored.OtherKeys(line)
				}
				if !pipeline.Keeps(r) {
					leftOut++
					return nil
				}
				return out.write(redactor.Event(r, keys))
			})
			if errors.Is(err, input.ErrFollowed) {
				err = nil
			}
			if finished := errors.Join(deriver.finish(), out.flush()); !errors.Is(finished, err) {
				err = errors.Join(err, finished)
			}
			if err == nil {
				tellLeftOut(source.Warn, leftOut)
			}
			return err
		},
	}
	bindInputOptions(cmd, &pipeline)
	bindOptions(cmd, pipeline.RecordOptions())
	return cmd
}

func tellLeftOut(warn func(string), records int) {
	if records > 0 {
		warn(fmt.Sprintf("records left out, as asked: %d", records))
	}
}

// recordWriter encodes straight into its buffer, which bufio.Writer would copy.
type recordWriter struct {
	out    io.Writer
	shaper *shape.Shaper
	buf    []byte
	err    error // of the first write that failed
}

func (w *recordWriter) write(r *parser.Record, keys []event.Member) error {
	own := slices.IndexFunc(keys, func(m event.Member) bool { return string(m.Key) == string(r.Type) })
	if isDerived := r.Type == options.TypeIncident || r.Type == options.TypeUsage; isDerived && own >= 0 {
		w.add(w.shaper.ShapeOwn(r, keys[own], slices.Concat(keys[:own], keys[own+1:])), r.Time)
	} else {
		w.add(w.shaper.Shape(r, keys, shape.Wrapper{}), r.Time)
	}
	return w.err
}

func (w *recordWriter) add(doc *shape.Document, at time.Time) {
	const flushAt = 128 << 10
	w.buf = append(doc.AppendJSON(w.buf, at), '\n')
	if len(w.buf) >= flushAt {
		w.err = w.flush()
	}
}

func (w *recordWriter) flush() error {
	err := w.err
	if len(w.buf) > 0 && err == nil {
		_, err = w.out.Write(w.buf)
	}
	w.buf = w.buf[:0]
	return err
}
