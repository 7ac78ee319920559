// klogstitch ship.

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"klogstitch.example/klogstitch/internal/derived"
	"klogstitch.example/klogstitch/internal/input"
	"klogstitch.example/klogstitch/internal/options"
	"klogstitch.example/klogstitch/internal/ship"
	"klogstitch.example/klogstitch/internal/sink/registry"
	"klogstitch.example/klogstitch/parser"
)

var errRestUnread = errors.New("the rest of the input was not read, and is not in the count")

type shipCommand struct {
	pipeline options.Pipeline
	sink     registry.Config
	retryFor time.Duration
}

func newShipCommand() *cobra.Command {
	var c shipCommand
	cmd := &cobra.Command{
		Use:   "ship [FILE...]",
		Short: "Send the records of a saved log to a back end",
		Long: `Reads what parse reads, and sends the records to a sink of the output plugin.
A file that is shipped again gets the same ids, so that Elasticsearch and
OpenSearch keep one copy. Records that klogstitch wrote as JSON are sent as they are.

Exits 1, with a count, if any record was not delivered.`,
		Example: `  klogstitch ship --sink elasticsearch --endpoint http://localhost:9200 apiserver.log
  klogstitch ship --sink loki --endpoint http://localhost:3100 --tenant ops apiserver.log.gz
  klogstitch ship --sink otlp --endpoint http://localhost:4318 --signals traces apiserver.log`,
		RunE: c.run,
	}
	bindInputOptions(cmd, &c.pipeline)
	bindOptions(cmd, c.pipeline.RecordOptions(), c.sink.Options(), []options.Option{{
		Name: "retry_for", Default: "1m", Value: options.Duration(&c.retryFor, 0),
		Help: "Give up when the back end has taken nothing for this long",
	}})
	return cmd
}

func (c *shipCommand) run(cmd *cobra.Command, names []string) error {
	if err := checkNotAnInput(c.sink.File(), names); err != nil {
		return usageError{err}
	}
	to, err := c.sink.Open()
	if err != nil {
		return usageError{err}
	}
	warn, bar := warner(cmd.ErrOrStderr()), newProgressBar(cmd.ErrOrStderr())
	shipper := ship.New(to, ship.Config{
		RetryFor: c.retryFor, Keeps: c.pipeline.Keeps, KeepRaw: c.pipeline.Parser.KeepRaw,
		Shape: c.pipeline.Shape, Redact: c.pipeline.Redact, Warn: warn,
	})
	// What was read before an interrupt still gets its chance.
	sending, stop := withGrace(cmd.Context(), c.sink.Timeout)
	defer stop()

	source := sourceOf(cmd, slices.Compact(names), c.pipeline.Parser)
	source.Parser.KeepRaw = true // a stored record is sent as its line stands
	source.NamesApart = true     // joining would change the ids of a file that was shipped alone
	source.Progress = bar.update
	source.Idle = func() error {
		if shipper.Idle(sending); shipper.Err() != nil {
			return errRestUnread // a pipe may never end
		}
		return nil
	}
	deriver := newDeriver(&c.pipeline, func(r *derived.Record) { shipper.AddDerived(sending, r) })
	source.Managed = deriver.noteManaged
	var inFile parser.Record
	readErr := input.Read(cmd.Context(), source, func(r *parser.Record) error {
		deriver.add(r)
		// Ids go by the file, so that they outlast the rotation of the files before it.
		inFile = *r
		inFile.Stream = r.Origin
		if shipper.Add(sending, &inFile); isClosedPipe(shipper.Err()) {
			return errRestUnread
		}
		return nil
	})
	derivedErr := deriver.finish()
	shipper.Flush(sending)
	bar.clear()

	if isClosedPipe(shipper.Err()) {
		return shipper.Err()
	}
	interrupted := fmt.Errorf("interrupted: %w", errRestUnread)
	if errors.Is(readErr, input.ErrFollowed) {
		warn(interrupted.Error())
		readErr = nil
	} else if errors.Is(readErr, context.Canceled) {
		readErr = interrupted
	}
	return errors.Join(readErr, derivedErr, to.Close(), shipper.Err(), summarize(warn, shipper.Totals()))
}

// checkNotAnInput keeps the file sink from appending to a log that is being read.
func checkNotAnInput(output string, names []string) error {
	written, err := os.Stat(output)
	for _, name := range names {
		if read, readErr := os.Stat(name); err == nil && readErr == nil && os.SameFile(read, written) {
			return fmt.Errorf("option endpoint names the input %s", name)
		}
		if output != "" && isInside(output, name) {
			return fmt.Errorf("option endpoint names a file in the input %s", name)
		}
	}
	return nil
}

func isInside(file, folder string) bool {
	file, _ = filepath.Abs(file) // both fail only without a working directory
	folder, _ = filepath.Abs(folder)
	return strings.HasPrefix(file, folder+string(filepath.Separator))
}

// withGrace returns a context that ends a while after ctx.
func withGrace(ctx context.Context, grace time.Duration) (context.Context, func()) {
	later, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		time.AfterFunc(grace, func() { cancel(errors.New("interrupted")) })
	})
	return later, func() {
		stop()
		cancel(nil)
	}
}

// summarize prints the counts, or returns them as an error if records are missing.
func summarize(warn func(string), t ship.Totals) error {
	tellLeftOut(warn, t.LeftOut)
	if missing := t.Refused + t.Abandoned; missing > 0 {
		return fmt.Errorf("%d of %d records were not delivered (%d refused, %d given up on)",
			missing, missing+t.Delivered, t.Refused, t.Abandoned)
	}
	warn(fmt.Sprintf("records delivered: %d", t.Delivered))
	return nil
}
