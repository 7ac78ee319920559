// How servers end, from their lines to the findings.

package summary

import (
	"strings"
	"testing"

	"klogstitch.example/klogstitch/internal/report"
)

func inJournal(ms int, tag, text string) string {
	return at(ms).Format("Jan 02 15:04:05 ") + tag + ": " + strings.TrimSuffix(text, "\n") + "\n"
}

func versionLine(ms int) string { return line("I", ms, "server.go:148", "Version: v1.30.2") }

// wantEndings compares the titles of the findings that have a time.
func wantEndings(t *testing.T, r *report.Report, want ...string) {
	t.Helper()
	var got []string
	for _, f := range r.Findings {
		if !f.Start.IsZero() {
			got = append(got, f.Title)
		}
	}
	equal(t, "findings", strings.Join(got, "\n"), strings.Join(want, "\n"))
}

func TestKernelsKillBelongsToItsServer(t *testing.T) {
	kill := func(host, program string) string {
		return inJournal(60_000, host+" kernel", "Out of memory: Killed process 7 ("+program+") total-vm:1kB")
	}
	first, second := inJournal(0, "cp-1 kube-apiserver[7]", versionLine(0)), inJournal(65_000, "cp-1 kube-apiserver[9]", versionLine(65_000))
	const crash = "12:01:00 to 12:01:05 crash on cp-1: the kernel killed it for lack of memory."
	for _, r := range []*report.Report{
		analyse(first + kill("cp-1", "kube-apiserver") + second),
		analyse(first+second, kill("cp-1", "kube-apiserver")),
	} {
		wantEndings(t, r, crash)
		equal(t, "servers", len(r.Servers), 1)
	}
	wantEndings(t, analyse(first+kill("cp-2", "kube-apiserver")+second),
		"12:01:00 crash on cp-2: the kernel killed it for lack of memory.", "12:01:05 restart on cp-1: the API server started again.")
	wantEndings(t, analyse(first+kill("cp-1", "etcd")), "12:01:00 etcd died on cp-1: the kernel killed it for lack of memory.")
	wantEndings(t, analyse(first+kill("cp-1", "java")))
}

func TestOrderlyEndsAndOthers(t *testing.T) {
	const (
		orderly = "12:01:05 orderly restart: the API server shut down and started again."
		killed  = "12:01:05 restart: the API server started again."
		crashed = "12:01:00 to 12:01:05 crash: the log has 1 fatal error."
	)
	f := func(last, want string) {
		t.Helper()
		wantEndings(t, analyse(line("I", 0, "server.go:148", "Version: v1.28.5+k3s1")+last+versionLine(65_000)), want)
	}
	klog := func(level, caller, message string) string { return line(level, 60_000, caller, message) }
	k3s := func(level, message string) string {
		return `time="2026-07-07T12:01:00Z" level=` + level + ` msg="` + message + "\"\n"
	}
	f(klog("I", "controller.go:1", "Shutting down kubernetes service endpoint reconciler"), orderly)
	f(klog("I", "secure_serving.go:1", "Stopped listening on [::]:6443"), orderly)
	f(klog("I", "genericapiserver.go:1", `"[graceful-termination] shutdown event" name="ShutdownInitiated"`), orderly)
	f(k3s("info", "Shutting down /v1, Kind=Pod workers"), orderly)
	f(k3s("fatal", "controllers exited"), orderly)
	f(k3s("fatal", "apiserver exited: <nil>"), orderly)

	f(klog("I", "genericapiserver.go:1", "[graceful-termination] waiting for shutdown to be initiated"), killed)
	f(klog("I", "default_servicecidr_controller.go:1", "Shutting down kubernetes-service-cidr-controller"), killed)
	f(klog("E", "run.go:74", `"command failed" err="failed to run Kubelet: no swap"`), killed)

	f(klog("E", "run.go:74", `"command failed" err="context deadline exceeded"`), crashed)
	f(klog("I", "plugins.go:1", "Loaded 12 mutating admission controller(s)")+"Error: context deadline exceeded\n", crashed)
	f(k3s("fatal", "leaderelection lost for k3s"), crashed)
	f(k3s("error", `Shutdown request received: \"apiserver exited\"`), crashed)
}

func TestOnlyCaughtBugsAreRecoveredPanics(t *testing.T) {
	const stack = "goroutine 1 [running]:\nmain.f()\n"
	observed := func(what string) string { return line("E", 0, "runtime.go:78", "Observed a panic: "+what) + stack }
	wantEndings(t, analyse(observed("nil map")+line("E", 1, "wrap.go:39", "apiserver panic'd on GET /api")), "12:00:00 panic: the API server recovered from 1 panic.")
	wantEndings(t, analyse(observed("nil map")+"panic: nil map [recovered]\n\n"+stack), "12:00:00 crash: the log has 1 fatal error.")
	structured := line("E", 0, "panic.go:262", `"Observed a panic" panic="nil map" stacktrace=<`) + "\tgoroutine 1 [running]:\n >\n"
	wantEndings(t, analyse(structured+"panic: nil map [recovered]\n\n"+stack), "12:00:00 crash: the log has 1 fatal error.")
	wantEndings(t, analyse(observed(`&errors.errorString{s:"killing connection/stream because serving request timed out and response had been started"}`)))
}
