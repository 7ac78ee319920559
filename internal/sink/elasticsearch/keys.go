// Renaming the keys for which a document would be refused.
//
// A dot in a key makes an object: once "app" is text, "app.kubernetes.io/name"
// cannot be mapped. A blank key is never allowed, nor one that names metadata.

package elasticsearch

import (
	"bytes"
	"slices"
	"strings"

	"klogstitch.example/klogstitch/internal/event"
)

var metadataFields = []string{
	"_id", "_index", "_type", "_source", "_routing", "_version", "_seq_no", "_primary_term",
	"_field_names", "_ignored", "_doc_count", "_tier", "_nested_path", "_data_stream_timestamp",
}

// appendSource appends a JSON object with every key made safe.
func appendSource(dst, object []byte) []byte {
	if !mayHaveUnsafeKey(object) {
		return append(dst, object...)
	}
	type place struct {
		object int
		key    string
	}
	used := map[place]bool{}
	rewriter := event.Rewriter{Key: func(object int, key []byte) ([]byte, bool) {
		p := place{object, safeKey(string(key), object == 0)}
		for used[p] {
			p.key += "_"
		}
		used[p] = true
		return []byte(p.key), true
	}}
	renamed, ok := rewriter.Append(dst, object)
	if !ok {
		return append(dst, object...) // the back end will say what is wrong with it
	}
	return renamed
}

// mayHaveUnsafeKey is a quick look at compact JSON. It may give false positives.
func mayHaveUnsafeKey(object []byte) bool {
	for {
		end := bytes.Index(object, []byte(`":`))
		if end < 0 {
			return false
		}
		start := bytes.LastIndexByte(object[:end], '"')
		key := object[start+1 : end]
		// A key with a quote in it starts further back than we looked.
		hasQuote := start > 0 && object[start-1] == '\\'
		if hasQuote || len(key) == 0 || key[0] == '_' || key[0] == ' ' || key[0] == '\\' || bytes.IndexByte(key, '.') >= 0 {
			return true
		}
		object = object[end+2:]
	}
}

func safeKey(key string, topLevel bool) string {
	key = strings.ReplaceAll(key, ".", "_")
	switch {
	case strings.TrimSpace(key) == "":
		return "_"
	case topLevel && slices.Contains(metadataFields, key):
		return "original_" + key
	}
	return key
}
