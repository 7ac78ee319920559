// Batches of the audit webhook. They are split once the parser has read them as
// text, so that it has taken off any wrapper and joined their pieces.

package input

import (
	"time"

	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/parser"
)

// splitBatch feeds items a line for each event in r, and reports whether r was a batch.
func splitBatch(r *parser.Record, items *parser.Parser) bool {
	var batch kube.AuditBatch
	if r.Type != parser.TypeText || !kube.MayBeAuditBatch(r.Message) || !batch.Read(r.Message) {
		return false
	}
	line := parser.Line{Stream: r.Stream, Origin: r.Origin, Writer: r.Writer, Component: r.Component, Time: r.WrapperTime, Whole: true}
	for _, item := range batch.Items {
		line.Text = batch.AppendEvent(line.Text[:0], item)
		items.Feed(line, time.Now())
	}
	items.Flush()
	return true
}
