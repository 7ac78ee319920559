package live_test

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"klogstitch.example/klogstitch/internal/incident"
	"klogstitch.example/klogstitch/internal/incident/rules"
)

const on = "incidents on"

var (
	stall  = requests{count: 3, took: 2 * time.Second, every: time.Millisecond, layer: "etcd"}
	steady = requests{count: 600, every: 100 * time.Millisecond, took: time.Millisecond, user: "node"}
)

func run(t *testing.T, name string, test func(*host)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) { test(&host{t: t}) })
	})
}

func TestAnIncidentsRecords(t *testing.T) {
	run(t, "come when no further line does", func(h *host) {
		h.play(stall.to(h.start("a", on)))
		h.wait(5 * time.Second)
		h.wantStory("1 open storage")
		h.wait(2 * time.Minute)
		h.wantStory("1 open storage, 1 closed storage")
	})
	run(t, "need the option", func(h *host) {
		h.play(stall.to(h.start("a", "usage_interval 1m")))
		h.end(true)
		h.wantStory("")
	})
	run(t, "see what is left out", func(h *host) {
		h.play(stall.to(h.start("a", on, "record_types incident", "min_latency 1h")))
		h.end(true)
		h.wantStory("1 open storage, 1 closed storage")
	})
	run(t, "outlive a reload", func(h *host) {
		h.play(stall.to(h.start("a", on)))
		h.wait(5 * time.Second)
		h.end(false)
		h.start("a", on)
		h.wait(time.Second)
		h.wantStory("1 open storage")
		h.end(true)
		h.wantStory("1 open storage, 1 closed storage")
	})
	run(t, "are few in an hour's outage", func(h *host) {
		h.play(requests{count: 1800, every: 2 * time.Second, took: 6 * time.Second, layer: "etcd"}.to(h.start("a", on)))
		h.wait(2 * time.Minute)
		h.wantStory("1 open storage, " + strings.Repeat("1 update storage, ", 12) + "1 closed storage")
		if late := h.emitted[0].at.Sub(noon); late > 15*time.Second {
			h.t.Errorf("announced after %v", late)
		}
	})
	run(t, "are none in a healthy hour", func(h *host) {
		in := h.start("a", on)
		h.play(requests{count: 7200, every: 500 * time.Millisecond, took: time.Millisecond}.to(in),
			requests{count: 6, every: 10 * time.Minute, took: 600 * time.Millisecond, layer: "etcd", user: "rare"}.to(in))
		h.end(true)
		h.wantStory("")
	})
	run(t, "come once from two instances", func(h *host) {
		logs, audit := h.start("logs", on), h.start("audit", on)
		disk := line{at: noon.Add(2 * time.Second), to: logs, tag: "etcd",
			text: `{"level":"warn","ts":"2026-07-07T12:00:01.995Z","caller":"wal/wal.go:1","msg":"slow fdatasync","took":"1.99s"}`}
		h.play([]line{disk}, requests{count: 3, took: 2 * time.Second, every: time.Millisecond}.to(audit))
		h.end(true)
		h.wantStory("1 open storage, 1 closed storage")
		if p := h.emitted[1].Incident; p.Requests != 3 || !slices.Contains(p.Conditions, "etcd_slow_disk") {
			h.t.Errorf("got %+v", p)
		}
	})
	run(t, "go to the instance that keeps them", func(h *host) {
		h.start("logs", on)
		h.play(stall.to(h.start("audit", on, "record_types audit")))
		h.wait(2 * time.Minute)
		if h.wantStory("1 open storage, 1 closed storage"); h.emitted[0].by != "logs" {
			h.t.Errorf("emitted by %s", h.emitted[0].by)
		}
	})
	run(t, "obey nest_under and redact", func(h *host) {
		in := h.start("a", on, "usage_interval 1m", "nest_under k", "redact usernames,client_ip,secret_names", "add_fields team=x")
		h.play(requests{count: 400, every: 50 * time.Millisecond, status: 403}.to(in), stall.to(in))
		h.end(true)
		for _, e := range h.emitted {
			if e.Incident != nil || e.Usage != nil || !strings.Contains(e.text, `"team":"x"`) || !strings.Contains(e.text, `"k":{`) {
				h.t.Errorf("not nested: %s", e.text)
			}
			for _, name := range []string{"jane", "192.0.2.7", "secrets/key"} {
				if strings.Contains(e.text, name) {
					h.t.Errorf("%s is in %s", name, e.text)
				}
			}
		}
		if len(h.emitted) != 5 {
			h.t.Errorf("%d records of two incidents and one client", len(h.emitted))
		}
	})
}

func TestWhoseLinesTheyAre(t *testing.T) {
	run(t, "nodes and clusters are not mixed", func(h *host) {
		in, one := h.start("a", on), requests{count: 1, took: 2 * time.Second, layer: "etcd"}
		var logs [][]line
		for _, keys := range [][]any{{"cluster", "x", "node", "n1"}, {"cluster", "x", "node", "n2"}, {"cluster", "y", "node", "n1"}} {
			one.keys, one.from = keys, one.from+time.Millisecond
			logs = append(logs, one.to(in))
		}
		other := stall
		other.keys = []any{"cluster", "y", "node", "n2"}
		h.play(append(logs, other.to(in))...)
		h.end(true)
		h.wantStory("1 open storage y n2, 1 closed storage y n2")
	})
	failures := func(in *instance, tag string, keys ...any) (lines []line) {
		for _, second := range "012" {
			lines = append(lines, line{at: noon.Add(3 * time.Second), to: in, tag: tag, keys: keys, text: `{"level":"warn","ts":"2026-07-07T12:00:0` + string(second) +
				`Z","logger":"etcd-client","caller":"v3/retry_interceptor.go:63","msg":"retrying of unary invoker failed","error":"etcdserver: request timed out"}`})
		}
		return lines
	}
	id := strings.Repeat("0a", 32)
	for tag, want := range map[string]string{
		"kube.var.log.containers.kube-apiserver-n1_kube-system_kube-apiserver-" + id + ".log": "1 open storage n1, 1 closed storage n1",
		"kube.var.log.containers.shop-1_shop_app-" + id + ".log":                              "",
		"kube.var.log.containers.apiserver-1_calico-system_calico-apiserver-" + id + ".log":   "",
		"app": "",
	} {
		run(t, tag, func(h *host) {
			h.play(failures(h.start("a", on), tag))
			h.end(true)
			h.wantStory(want)
		})
	}
}

func TestAnAuditLogThatIsNotOnTime(t *testing.T) {
	delayed := func(lines []line, delay func(sinceNoon time.Duration) time.Duration) []line {
		for i, l := range lines {
			lines[i].at = l.at.Add(delay(l.at.Sub(noon)))
		}
		return lines
	}
	run(t, "paused", func(h *host) {
		h.play(delayed(steady.to(h.start("a", on)), func(at time.Duration) time.Duration {
			if at > 20*time.Second {
				return max(45*time.Second-at, 0)
			}
			return 0
		}))
		h.end(true)
		h.wantStory("")
	})
	run(t, "with lines lost in a rotation", func(h *host) {
		h.play(slices.Delete(steady.to(h.start("a", on)), 300, 350))
		h.end(true)
		h.wantStory("")
	})
	run(t, "read a day later", func(h *host) {
		in, again := h.start("a", on), stall
		again.from = 10 * time.Minute
		h.play(delayed(append(stall.to(in), again.to(in)...), func(at time.Duration) time.Duration { return 48*time.Hour - at }))
		h.wait(2 * time.Minute)
		h.wantStory("1 open storage, 1 closed storage, 2 open storage, 2 closed storage")
		if !strings.Contains(h.emitted[0].text, `"@timestamp":"2026-07-07T12:00:02`) {
			h.t.Errorf("got %s", h.emitted[0].text)
		}
	})
}

func TestAKlogInAnotherZone(t *testing.T) {
	for _, offset := range []time.Duration{-5 * time.Hour, 90 * time.Minute} {
		run(t, offset.String(), func(h *host) {
			in := h.start("a", on)
			in.errors = new([]string)
			var klog []line
			for second := range 60 {
				at, message := noon.Add(time.Duration(second)*time.Second), "all is well"
				if second > 50 {
					message = `"Post-timeout activity" method="GET" path="/api/v1/pods"`
				}
				klog = append(klog, line{at: at, to: in, tag: "apiserver", text: at.Add(offset).Format("E0102 15:04:05.000000 1 timeout.go:1] ") + message})
			}
			h.play(klog, requests{from: 10 * time.Second, count: 5, every: time.Millisecond, status: 429}.to(in), steady.to(in))
			h.wantStory("1 open queue jane, 2 open timeouts")
			if p := h.emitted[1].Incident; p.Start.Sub(noon).Abs() > time.Minute || len(*in.errors) != 1 {
				h.t.Errorf("got %v, and the warnings %q", p.Start, *in.errors)
			}
		})
	}
}

func TestAFaultInARuleCostsNoLine(t *testing.T) {
	all := rules.All
	defer func() { rules.All = all }()
	rules.All = []*incident.Rule{{Watch: func() incident.Watcher { panic("a bug") }}}
	run(t, "while it sees a record", func(h *host) {
		in := h.start("a", on)
		in.errors = new([]string)
		h.play(stall.to(in))
		if h.end(true); in.others != stall.count || len(*in.errors) == 0 {
			h.t.Errorf("%d records, and the errors %q", in.others, *in.errors)
		}
	})
}

func TestUsageRecords(t *testing.T) {
	sums := func(h *host) (requests []int) {
		for _, e := range h.emitted {
			requests = append(requests, e.Usage.Requests)
		}
		return requests
	}
	run(t, "come when their period is over", func(h *host) {
		h.play(steady.to(h.start("a", "usage_interval 20s", "min_latency 1s")))
		if h.wait(5 * time.Second); !slices.Equal(sums(h), []int{200, 200, 200}) {
			h.t.Errorf("got %v", sums(h))
		}
	})
	run(t, "do not pile up while an old log is read", func(h *host) {
		old := requests{count: 9000, every: time.Minute}.to(h.start("a", "usage_interval 1m"))
		for i := range old {
			old[i].at = noon.AddDate(0, 1, 0)
		}
		h.play(old)
		early := len(h.emitted)
		if h.end(true); early < 8000 || len(h.emitted) != 9000 {
			h.t.Errorf("%d records, and %d before the first tick", len(h.emitted), early)
		}
	})
	run(t, "outlive a reload, and are flushed at a stop", func(h *host) {
		h.play(steady.to(h.start("a", "usage_interval 1h"))[:250])
		h.end(false)
		h.play(steady.to(h.start("a", "usage_interval 1h"))[250:])
		if h.end(true); !slices.Equal(sums(h), []int{600}) {
			h.t.Errorf("got %v", sums(h))
		}
	})
}
