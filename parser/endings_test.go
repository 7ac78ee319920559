package parser_test

import (
	"testing"

	"klogstitch.example/klogstitch/parser"
)

const (
	starts     = "I0420 14:09:08.000000       1 server.go:148] Version: v1.20.1\n"
	startsK3s  = "I0420 14:09:08.000000       1 server.go:148] Version: v1.28.5+k3s1\n"
	serves     = "I0420 14:09:09.000000       1 secure_serving.go:1] Serving securely on [::]:6443\n"
	journal    = "Apr 20 14:09:30 cp-1 "
	oomKill    = "Out of memory: Killed process 2210 (kube-apiserver) total-vm:9120440kB"
	fatalLine  = `time="2026-04-20T14:09:30Z" level=fatal msg="leaderelection lost for k3s"`
	isFatal    = `{"record_type":"log","level":"fatal"}`
	isJustText = `{"record_type":"text","level":null,"condition":null}`
)

func TestBareErrorCountsOnlyAtTheStart(t *testing.T) {
	f := checker(t)
	f(starts+"Error: context deadline exceeded", `{}`, `{"record_type":"log","level":"fatal","err":"context deadline exceeded"}`)
	f(info+"external host was not specified, using 192.0.2.1\nError: [service-account-issuer is a required flag]", `{}`, isFatal)
	f(journal+"kube-apiserver[7]: Error: unknown flag: --insecure-port", isFatal)
	f("Error: unknown flag: --insecure-port", isJustText)
	f(journal+"kube-apiserver[7]: Error: no owner", isJustText)
	f(starts+serves+warning+"denied:\nError: no owner", `{}`, `{}`, `{}`, isJustText)
	f(starts+trace("1", `"Get" url:/api/v1/pods`, "600")+"Error: no owner", `{}`, `{}`, isJustText)
}

func TestFatalLineCountsOnlyAsK3ss(t *testing.T) {
	f := checker(t)
	f(journal+"k3s[7]: "+fatalLine, `{"level":"fatal","message":"leaderelection lost for k3s","@timestamp":"2026-04-20T14:09:30Z"}`)
	f(startsK3s+serves+fatalLine, `{}`, `{}`, isFatal)
	f("FATA[0012] starting kubernetes: preparing server: no such table", isFatal)
	f(starts+fatalLine, `{}`, isJustText)
	f(journal+"containerd[7]: "+fatalLine, isJustText)
	f(startsK3s+`time="2026-04-20T14:09:30Z" level=error msg="no such pod"`, `{}`, isJustText)
}

func TestKernelsKills(t *testing.T) {
	f := func(line, component string) {
		t.Helper()
		want := `{"record_type":"log","level":"fatal","condition":"out_of_memory","component":"` + component + `"}`
		if component == "" {
			want = isJustText
		}
		check(t, parse(t, line), want)
	}
	f(journal+"kernel: "+oomKill, "kube-apiserver")
	f("2026-04-20T14:09:30+0000 cp-1 kernel: [ 812.5] "+oomKill, "kube-apiserver")
	f("[  812.500000] Memory cgroup out of memory: Killed process 7 (etcd) total-vm:1kB", "etcd")
	f(journal+"kernel: Killed process 7 (k3s-server), UID 0, total-vm:1kB", "k3s")
	f(journal+"kernel: Out of memory: Kill process 7 (etcd) score 900 or sacrifice child", "")
	f(journal+"kernel: Out of memory: Killed process 7 (k3s-agent) total-vm:1kB", "")
	f(journal+"kernel: Out of memory: Killed process 7 (etcd-operator) total-vm:1kB", "")
	f(journal+"kernel: Out of memory: Killed process 7 (etcd", "")
	f(journal+"backup[7]: "+oomKill, "")
	g := checker(t)
	g(journal+"kernel: "+oomKill, `{"writer":"cp-1 kernel","@timestamp":"2026-04-20T14:09:30Z"}`)
	g("2026-04-06T14:09:30,123456+02:00 "+oomKill, `{"@timestamp":"2026-04-06T12:09:30.123456Z","condition":"out_of_memory"}`)
	g("[Mon Apr  6 14:09:30 2026] "+oomKill, `{"@timestamp":"2026-04-06T14:09:30Z"}`)
}

func TestEtcdsPanicIsEtcds(t *testing.T) {
	const bolt = "panic: freepages: failed to get all reachable pages\n\ngoroutine 9 [running]:\ngo.etcd.io/bbolt.(*DB).freepages.func2()\n"
	f := checker(t)
	f(etcdText+"opening\n"+bolt, `{}`, `{"record_type":"stack","component":"etcd"}`)
	f("panic: x\n\ngoroutine 1 [running]:\ngo.etcd.io/etcd/server/v3/etcdserver.NewServer()\n", `{"component":"etcd"}`)
	f(bolt, `{"record_type":"stack","component":null}`)
	f(etcdText+"opening\n"+info+"a\n"+bolt, `{}`, `{}`, `{"component":null}`)
	f("panic: x\n\ngoroutine 1 [running]:\ngo.etcd.io/etcd/etcdserver/etcdserverpb.(*kVClient).Range()\n", `{"component":null}`)
}

// Earlier releases declined these, so with unknown_lines=pass they stay untouched.
func TestOfferedEndingsAreDeclined(t *testing.T) {
	for _, line := range []string{
		journal + "kernel: " + oomKill, oomKill, "Error: context deadline exceeded", fatalLine, journal + "k3s[7]: " + fatalLine,
		journal + "etcd: sync duration of 2.4s, expected less than 1s", journal + "kube-apiserver[7]: Error: unknown flag: --a",
		etcdLine("08", "info", "backend/backend.go:1", "defragmented", ""),
	} {
		r := newRig(parser.Options{})
		r.Offer(parser.Line{Text: []byte(startsK3s), Event: true}, now)
		taken := r.Offer(parser.Line{Text: []byte(line), Event: true}, now)
		if r.Flush(); taken || len(r.take(t)) != 1 {
			t.Errorf("took %s", line)
		}
	}
}
