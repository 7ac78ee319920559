// Lines of the etcd client, which logs with zap into the server's stream.

package parser

import (
	"bytes"

	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/scan"
)

func readEtcdClient(b *builder) bool {
	r := &b.record
	if !scan.HasPrefix(fieldValue(r.Fields, "logger"), "etcd-client") && !scan.HasPrefix(r.Caller, "clientv3/") &&
		!scan.Contains(r.Caller, "retry_interceptor.go") && string(r.Message) != "retrying of unary invoker failed" {
		return false
	}
	r.Err = fieldValue(r.Fields, "error")
	if code, ok := scan.After(r.Err, "code = "); ok {
		r.Etcd.GRPCCode = scan.Until(code, ' ')
	}
	r.Etcd.Op = grpcMethod(fieldValue(r.Fields, "method"))
	r.Etcd.Endpoint = etcdEndpoint(fieldValue(r.Fields, "target"))
	r.Condition = kube.EtcdCallCondition(r.Etcd.GRPCCode, r.Err)
	if r.Condition == "" {
		b.said.Read(nil, r.Err, kube.VoiceProblem)
		r.Condition = b.said.Condition
	}
	if r.Condition != "" && r.Condition != kube.RequestTooLarge { // which is no member's fault
		r.ConditionSubject = r.Etcd.Endpoint
	}
	return true
}

// grpcMethod cuts /etcdserverpb.KV/Txn down to Txn.
func grpcMethod(path []byte) []byte { return path[bytes.LastIndexByte(path, '/')+1:] }

// etcdEndpoint drops the client's own name from a gRPC target:
//
//	etcd-endpoints://0xc00168e780/127.0.0.1:2379
//	etcd-endpoints://0xc000e00000/#initially=[https://127.0.0.1:2379]
//	endpoint://client-3f0f…/127.0.0.1:2379
//	passthrough:///https://127.0.0.1:2379
func etcdEndpoint(target []byte) []byte {
	rest, ok := scan.After(target, "://")
	if !ok {
		return target
	}
	authority, endpoint := scan.Cut(rest, '/')
	if len(endpoint) == 0 {
		return authority
	}
	if list, ok := scan.CutPrefix(endpoint, "#initially=["); ok {
		return scan.Until(list, ']')
	}
	return endpoint
}
