package rules

func init() {
	full := call{verb: "create", status: 500, message: "etcdserver: mvcc: database space exceeded"}.times(5, 2000)
	explains("a full etcd", "etcd-full!", full, "errors", "a lost election")
	when("a full etcd is not slow", "etcd-full!, slow", full, symptoms["slow requests"].log)

	corrupt := call{verb: "create", status: 500, message: "etcdserver: corrupt cluster"}.times(5, 2000)
	explains("a corrupt etcd", "etcd-corrupt!", corrupt, "errors", "a lost election")
}
