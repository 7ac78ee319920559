// The requests in etcd's log, and the statements in kine's.

package kube

import (
	"bytes"

	"klogstitch.example/klogstitch/internal/scan"
)

// etcdOperations maps the first field of a printed request to its gRPC method,
// which is how etcd's other lines and its client name it.
var etcdOperations = map[string][]byte{
	"key": []byte("Range"), "range": []byte("Range"), "put": []byte("Put"), "delete_range": []byte("DeleteRange"),
	"txn": []byte("Txn"), "compare": []byte("Txn"), "success": []byte("Txn"), "failure": []byte("Txn"),
	"compaction": []byte("Compact"), "lease_grant": []byte("LeaseGrant"), "lease_revoke": []byte("LeaseRevoke"),
	"lease_checkpoint": []byte("LeaseCheckpoint"), "alarm": []byte("Alarm"),
}

// EtcdRequestOperation reads a request in protobuf's text form:
//
//	header:<ID:7 > txn:<compare:<target:MOD key:"/registry/pods/a/b" mod_revision:0 > …>
//	limit:500 key:"/registry/pods/" range_end:"/registry/pods0"
//
// From 3.7 on a message may stand in braces, and fields may be two spaces apart.
func EtcdRequestOperation(request []byte) []byte {
	request = withoutHeader(request)
	name := scan.Until(request, ':')
	if operation := etcdOperations[string(name)]; operation != nil || !scan.Contains(request, ` key:"`) {
		return operation
	}
	return etcdOperations["range"]
}

func withoutHeader(request []byte) []byte {
	if !scan.HasPrefix(request, "header:") {
		return request
	}
	for at := 0; at < len(request); at++ {
		switch request[at] {
		case '"': // the name of etcd's user
			at += max(scan.QuotedEnd(request[at:])-1, 0)
		case '>', '}':
			return scan.TrimLeft(request[at+1:])
		}
	}
	return nil
}

// EtcdRequestKey returns a request's first key as traces print it. For a list
// that is its prefix, on whichever page it is.
func EtcdRequestKey(request []byte) []byte {
	key, rest := cutTextField(withoutHeader(request), "key:")
	if end, _ := cutTextField(rest, "range_end:"); scan.HasPrefix(scan.TrimLeft(rest), "range_end:") && scan.HasSuffix(end, "0") {
		if prefix := end[:len(end)-1]; bytes.HasPrefix(key, prefix) && scan.HasPrefix(key[len(prefix):], "/") {
			key = prefix
		}
	}
	return withoutRegistry(key)
}

func cutTextField(text []byte, name string) (value, rest []byte) {
	text, _ = scan.After(text, name)
	end := scan.QuotedEnd(text)
	if end < 0 {
		return nil, nil
	}
	return text[1 : end-1], text[end:]
}

// SQLKey returns the first key among the arguments that kine prints after a
// statement: [[/registry/pods/% false]].
func SQLKey(arguments []byte) []byte {
	for word := range bytes.SplitSeq(arguments, []byte(" ")) {
		if word = bytes.Trim(word, "[]"); scan.HasPrefix(word, "/") {
			return withoutRegistry(bytes.TrimRight(word, "/%"))
		}
	}
	return nil
}

func withoutRegistry(key []byte) []byte {
	if scan.HasPrefix(key, "/registry/") {
		return key[len("/registry"):]
	}
	return key
}
