// OTLP's messages on the wire. Generated code would build a tree of objects for
// each record and bring gRPC into the plugin; test/otlp reads what is written
// here with the Collector's own decoder.

package otlp

import (
	"encoding/binary"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// Field numbers from opentelemetry-proto. The envelopes of logs and of traces
// are numbered alike.
const (
	exportResource = 1 // ExportLogsServiceRequest.resource_logs

	resourceIdentity   = 1 // ResourceLogs.resource
	resourceScope      = 2 // ResourceLogs.scope_logs
	resourceAttributes = 1 // Resource.attributes

	scopeIdentity = 1 // ScopeLogs.scope
	scopeMember   = 2 // ScopeLogs.log_records
	scopeName     = 1
	scopeVersion  = 2

	logTime           = 1
	logSeverityNumber = 2
	logSeverityText   = 3
	logBody           = 5
	logAttributes     = 6
	logTraceID        = 9
	logSpanID         = 10
	logObservedTime   = 11

	spanTraceID    = 1
	spanID         = 2
	spanParentID   = 4
	spanName       = 5
	spanKind       = 6
	spanStart      = 7
	spanEnd        = 8
	spanAttributes = 9
	spanStatus     = 15
	statusMessage  = 2
	statusCode     = 3

	pairKey   = 1 // KeyValue
	pairValue = 2

	valueString = 1 // AnyValue
	valueBool   = 2
	valueInt    = 3
	valueDouble = 4
	valueArray  = 5
	valueMap    = 6
	listMember  = 1 // ArrayValue and KeyValueList

	answerPartialSuccess = 1
	partialRejected      = 1
	partialMessage       = 2
	rpcStatusCode        = 1 // google.rpc.Status, the body of an error
	rpcStatusMessage     = 2
)

func appendVarint(dst []byte, field protowire.Number, value uint64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(dst, field, protowire.VarintType), value)
}

func appendFixed64(dst []byte, field protowire.Number, value uint64) []byte {
	return protowire.AppendFixed64(protowire.AppendTag(dst, field, protowire.Fixed64Type), value)
}

func appendBytes[T string | []byte](dst []byte, field protowire.Number, value T) []byte {
	return append(appendHead(dst, field, len(value)), value...)
}

// appendHead starts a field whose size bytes must follow.
func appendHead(dst []byte, field protowire.Number, size int) []byte {
	return protowire.AppendVarint(protowire.AppendTag(dst, field, protowire.BytesType), uint64(size))
}

// appendMessage appends a field that holds whatever content appends.
func appendMessage(dst []byte, field protowire.Number, content func([]byte) []byte) []byte {
	dst = appendHead(dst, field, 0) // most lengths fit one byte
	start := len(dst)
	if dst = content(dst); len(dst)-start < 0x80 {
		dst[start-1] = byte(len(dst) - start)
		return dst
	}
	var length [binary.MaxVarintLen64]byte
	return slices.Replace(dst, start-1, start, protowire.AppendVarint(length[:0], uint64(len(dst)-start))...)
}

// appendPair appends a KeyValue; value appends the inside of its AnyValue.
func appendPair[K string | []byte](dst []byte, field protowire.Number, key K, value func([]byte) []byte) []byte {
	return appendMessage(dst, field, func(b []byte) []byte {
		return appendMessage(appendBytes(b, pairKey, key), pairValue, value)
	})
}

// attributes appends KeyValues to a message, and leaves out empty ones.
type attributes struct {
	buf   []byte
	field protowire.Number
}

func (a *attributes) text(key string, value []byte) {
	if len(value) > 0 {
		a.buf = appendPair(a.buf, a.field, key, func(b []byte) []byte { return appendBytes(b, valueString, value) })
	}
}

func (a *attributes) number(key string, value int) {
	if value != 0 {
		a.buf = appendPair(a.buf, a.field, key, func(b []byte) []byte { return appendVarint(b, valueInt, uint64(value)) })
	}
}

// findField returns a field's value as a number or as bytes, whichever it is,
// and nothing if the message lacks it or is not protobuf.
func findField(message []byte, wanted protowire.Number) (number uint64, content []byte) {
	for {
		field, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			return 0, nil
		}
		if field == wanted {
			_, _, tagSize := protowire.ConsumeTag(message)
			switch kind {
			case protowire.VarintType:
				number, _ = protowire.ConsumeVarint(message[tagSize:])
			case protowire.BytesType:
				content, _ = protowire.ConsumeBytes(message[tagSize:])
			}
			return number, content
		}
		message = message[size:]
	}
}
