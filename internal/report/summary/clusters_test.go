// Real control planes of three nodes, against the faults that were planted.

package summary

import (
	"cmp"
	"flag"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/report"
	"klogstitch.example/klogstitch/parser"
)

var clusters = flag.String("clusters", "testdata/clusters", "a folder of NAME.incidents.jsonl and the logs in NAME/NODE/")

type plantedFault struct {
	Fault, Node, User, Client, Object string
	Harmless                          bool
	report.Period
}

// faultRules are the rule and the condition that name each fault.
var faultRules = map[string][2]string{
	"list_storm": {"list_storm"}, "node_agent_storm": {"list_storm"}, "hot_loop": {"hot_loop"}, "watch_storm": {"watch_storm"},
	"denied_loop": {"denied_loop"}, "object_flood": {"object_flood"}, "too_large": {"request-too-large", kube.RequestTooLarge},
	"server_killed": {"killed"}, "server_frozen": {"server-stall"},
	"etcd_leader_killed": {"storage"}, "etcd_quorum_lost": {"storage", kube.EtcdNoLeader}, "etcd_member_disk": {"storage", kube.EtcdSlowDisk},
	"etcd_defrag": {"storage", kube.EtcdDefrag}, "etcd_compaction": {"storage", kube.EtcdSlowCompaction},
}

func alarms(r *report.Report) []report.Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f report.Finding) bool { return f.Severity == report.Info })
}

func TestClusters(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(*clusters, "*.incidents.jsonl"))
	if len(paths) == 0 {
		t.Fatalf("no clusters in %s", *clusters)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			r := analyseFiles(t, strings.TrimSuffix(path, ".incidents.jsonl"))
			equal(t, "servers", len(r.Servers), 3)
			left := alarms(r)
			for _, p := range readRows[plantedFault](t, path) {
				want, culprit := faultRules[p.Fault], cmp.Or(p.User, p.Client, p.Node)
				i := slices.IndexFunc(left, func(f report.Finding) bool {
					return meet(f.Period, p.Period) && f.Rule == want[0] && (want[1] == "" || slices.Contains(f.Conditions, want[1]))
				})
				if p.Harmless {
					continue
				} else if i < 0 {
					t.Errorf("%s is not found", p.Fault)
					continue
				}
				f := left[i]
				left = slices.Delete(left, i, i+1)
				isVictim := slices.ContainsFunc(slices.Concat(f.Victims.Users, f.Victims.Clients), func(c report.Count) bool { return c.Name == culprit })
				if f.Subject != culprit || isVictim || !strings.Contains(f.Title, p.Object) {
					t.Errorf("planted %+v, found %+v", p, f)
				}
			}
			for _, f := range left {
				t.Errorf("not planted: %s", f.Title)
			}
			load := r.Load[0]
			if load.Partial || len(load.Deprecated) != 1 || load.Requests < r.Input.AuditEvents*9/10 {
				t.Errorf("of %d events, %d requests; partial: %v; deprecated: %+v", r.Input.AuditEvents, load.Requests, load.Partial, load.Deprecated)
			}
		})
	}
}

func TestAPolicyThatOmitsReadsClaimsNoShare(t *testing.T) {
	b := New(Window{})
	readFiles(t, []string{"testdata/clusters/v1.33/cp-2"}, func(r *parser.Record) {
		if verb := string(r.Request.Verb); r.Type != parser.TypeAudit || verb != "GET" && verb != "LIST" {
			b.Add(r)
		}
	})
	if r := finish(b, nil); !r.Load[0].Partial || slices.ContainsFunc(r.Findings, func(f report.Finding) bool { return f.Kind == report.KindServerStall }) {
		t.Errorf("partial: %v, with the findings\n%s", r.Load[0].Partial, titles(r))
	}
}

func TestEtcdsClockIsOff(t *testing.T) {
	for _, logs := range []string{"nodes/v1.30", "nodes/v1.33", "nodes/v1.34", "clusters/v1.34-etcd3.7"} {
		analyse := func(offset time.Duration) (storage int, noted bool) {
			b := New(Window{})
			readFiles(t, []string{"testdata/" + logs}, func(r *parser.Record) {
				if r = r.Clone(); strings.Contains(filepath.Base(string(r.Stream)), "etcd") && !r.Time.IsZero() {
					r.Time = r.Time.Add(offset)
					if !r.Trace.Start.IsZero() {
						r.Trace.Start = r.Trace.Start.Add(offset)
					}
				}
				b.Add(r)
			})
			for _, f := range finish(b, nil).Findings {
				noted = noted || f.Kind == report.KindTimesDiffer || strings.Contains(strings.Join(f.Evidence, ""), "clocks")
				if f.Severity != report.Info && (f.Cause == report.Storage || f.Cause == report.Other) {
					storage++
				}
			}
			return storage, noted
		}
		want, noted := analyse(0)
		equal(t, logs+": a note on true clocks", noted, false)
		for _, offset := range []time.Duration{-5 * time.Second, 2 * time.Second, 4 * time.Second} {
			if got, noted := analyse(offset); got != want && !noted {
				t.Errorf("%s, with etcd %v ahead: %d findings in place of %d, and no note", logs, offset, got, want)
			}
		}
	}
}
