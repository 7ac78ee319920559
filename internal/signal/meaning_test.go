package signal

import (
	"testing"

	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/parser"
)

func TestCorruptionIsEtcdsErrorAndSizeTheClients(t *testing.T) {
	f := func(code, text, wantCondition string, wantRoutine bool) {
		t.Helper()
		r := &parser.Record{Type: parser.TypeEtcdClient, Err: []byte("rpc error: code = " + code + " desc = " + text), Etcd: parser.Etcd{GRPCCode: []byte(code)}}
		class := EtcdErrorClass(r)
		if kube.ConditionOfEtcdError(class) != wantCondition || kube.IsRoutineEtcdError(r.Err) != wantRoutine || wantRoutine && class != "" {
			t.Errorf("%s has the class %q", text, class)
		}
	}
	f("DataLoss", "etcdserver: corrupt cluster", kube.EtcdCorrupt, false)
	f("InvalidArgument", "etcdserver: request is too large", "", true)
	f("ResourceExhausted", "trying to send message larger than max (3 vs. 2)", "", true)
}
