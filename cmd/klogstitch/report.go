// klogstitch report.

package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"klogstitch.example/klogstitch/internal/cloudlog"
	"klogstitch.example/klogstitch/internal/input"
	"klogstitch.example/klogstitch/internal/options"
	"klogstitch.example/klogstitch/internal/redact"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/internal/report/markdown"
	"klogstitch.example/klogstitch/internal/report/page"
	"klogstitch.example/klogstitch/internal/report/summary"
	"klogstitch.example/klogstitch/internal/report/text"
	"klogstitch.example/klogstitch/internal/search"
	"klogstitch.example/klogstitch/parser"
)

var reportFormats = map[string]func(io.Writer, *report.Report) error{
	"text":     text.Write,
	"markdown": markdown.Write,
	"json":     report.WriteJSON,
	"html":     page.Write,
}

func newReportCommand() *cobra.Command {
	var format, since, until, cluster string
	var backEnd search.Config
	// Nothing is shown before the end, so a slow pipe need not cut a trace.
	pipeline := options.Pipeline{Parser: parser.Options{FlushTimeout: time.Minute, KeepRaw: true}}
	cmd := &cobra.Command{
		Use:   "report [FILE...]",
		Short: "Say why the API server was slow",
		Long: `Joins kube-apiserver's log, its audit log and etcd's log, or any of them, into one
list of incidents, each with its cause, the evidence and what to check next. Reads
what parse reads, and records that klogstitch wrote: with --endpoint, straight from
Elasticsearch or OpenSearch. Times are UTC.`,
		Example: `  klogstitch report kube-apiserver.log audit.log etcd.log
  kubectl logs -n kube-system kube-apiserver-cp-1 | klogstitch report
  klogstitch report --format html cp-1.log cp-2.log cp-3.log > report.html
  klogstitch report --since 11:10 --until 11:20 records.ndjson
  klogstitch report --endpoint http://localhost:9200 --since 1h`,
		RunE: func(cmd *cobra.Command, names []string) error {
			write := reportFormats[format]
			if write == nil {
				return usageError{fmt.Errorf("--format takes text, markdown, json or html, not %q", format)}
			}
			window, err := summary.ParseWindow(since, until, time.Now())
			if err != nil {
				return usageError{err}
			}
			source := sourceOf(cmd, names, pipeline.Parser)
			query := search.Query{Cluster: cluster}
			query.Since, query.Until = window.Bounds()
			if err := openSearch(cmd, &backEnd, query, &source); err != nil {
				return usageError{err}
			}
			builder := summary.New(window)
			builder.Redactor, builder.Cluster = redact.New(pipeline.Redact), cluster
			r, readErr := analyse(cmd, source, builder)
			if readErr != nil && r.Input.Lines == 0 && !errors.Is(readErr, cloudlog.ErrSearchFailed) {
				return readErr
			}
			if readErr == nil && !r.Input.Readable() {
				readErr = errors.New("the input holds no line of an API server's log")
			}
			out := bufio.NewWriter(cmd.OutOrStdout())
			if err = write(out, r); err == nil {
				err = out.Flush()
			}
			return errors.Join(readErr, err)
		},
	}
	cmd.Flags().StringVar(&format, "format", "text", "text, markdown (one screen, for a ticket), json or html")
	cmd.Flags().StringVar(&since, "since", "", "Leave out what ended before this: 2026-07-07T11:16:00Z, 11:16, or 2h for two hours ago")
	cmd.Flags().StringVar(&until, "until", "", "Leave out what began at or after this")
	cmd.Flags().StringVar(&cluster, "cluster", "", "Take only the stored records with this cluster key")
	timezone := slices.DeleteFunc(pipeline.ParserOptions(), func(o options.Option) bool { return o.Name != "timezone" })
	bindOptions(cmd, timezone, []options.Option{pipeline.YearOption()}, pipeline.RedactOptions(), backEnd.Options())
	return cmd
}

// openSearch makes source read the back end, if the flags name one.
func openSearch(cmd *cobra.Command, backEnd *search.Config, query search.Query, source *input.Source) error {
	if !cmd.Flags().Changed("endpoint") {
		given := slices.DeleteFunc(options.Names(backEnd.Options()), func(name string) bool { return !cmd.Flags().Changed(name) })
		if len(given) > 0 {
			return fmt.Errorf("--%s needs --endpoint", given[0])
		}
		return nil
	}
	if len(source.Names) > 0 {
		return errors.New("give either files or --endpoint")
	}
	scroll, err := backEnd.Open(cmd.Context(), query)
	if err != nil {
		return err
	}
	source.Names, source.Search = []string{backEnd.Index()}, scroll
	return nil
}

// analyse reports on what could be read, even if it returns an error.
func analyse(cmd *cobra.Command, source input.Source, builder *summary.Builder) (*report.Report, error) {
	bar := newProgressBar(cmd.ErrOrStderr())
	defer bar.clear()
	redactor := builder.Redactor
	source.Progress, source.WholeEntries, source.ControlPlaneOnly = bar.update, true, true
	// The report also shows the paths of files, and a folder may be named for its node's address.
	source.Lacks = func(reason string) { builder.Lacks(string(redactor.Line([]byte(reason)))) }
	source.Managed = func() { builder.Managed = true }
	var path, shownPath []byte
	var renamed parser.Record
	err := input.Read(cmd.Context(), source, func(r *parser.Record) error {
		if !bytes.Equal(r.Stream, path) {
			path, shownPath = bytes.Clone(r.Stream), bytes.Clone(redactor.Line(r.Stream))
		}
		renamed = *r
		renamed.Stream = shownPath
		builder.Add(&renamed)
		return nil
	})
	if err != nil {
		err = fmt.Errorf("%s%.0w", redactor.Line([]byte(err.Error())), err) // wraps err without its text
	}
	return builder.Report(err)
}
