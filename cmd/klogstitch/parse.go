// klogstitch parse.

package main

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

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
			err := input.Read(cmd.Context(), source, func(r *parser.Record) error {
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
			if err = errors.Join(err, out.flush()); err == nil {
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
}

func (w *recordWriter) write(r *parser.Record, keys []event.Member) error {
	const flushAt = 128 << 10
	w.buf = append(w.shaper.Shape(r, keys, shape.Wrapper{}).AppendJSON(w.buf, r.Time), '\n')
	if len(w.buf) < flushAt {
		return nil
	}
	return w.flush()
}

func (w *recordWriter) flush() error {
	if len(w.buf) == 0 {
		return nil
	}
	_, err := w.out.Write(w.buf)
	w.buf = w.buf[:0]
	return err
}
