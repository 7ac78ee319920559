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
					return f.Meets(p.Period) && f.Rule == want[0] && (want[1] == "" || slices.Contains(f.Conditions, want[1]))
				})
				// A compaction is not planted. It may come with another fault, or on several nodes at once.
				byChance := p.Fault == "etcd_compaction"
				if i < 0 && !p.Harmless && !byChance {
					t.Errorf("%s is not found", p.Fault)
				}
				if i < 0 || p.Harmless {
					continue
				}
				f := left[i]
				left = slices.Delete(left, i, i+1)
				isVictim := slices.ContainsFunc(slices.Concat(f.Victims.Users, f.Victims.Clients), func(c report.Count) bool { return c.Name == culprit })
				if f.Subject != culprit && (f.Subject != "" || !byChance) || isVictim || !strings.Contains(f.Title, p.Object) {
					t.Errorf("planted %+v, found %+v", p, f)
				}
			}
			for _, f := range left {
				t.Errorf("not planted: %s", f.Title)
			}
			load := r.Load[0]
			oldAPI := slices.ContainsFunc(load.Deprecated, func(c report.ClientUsage) bool { return c.Resource == "componentstatuses" })
			if load.Partial || !oldAPI || load.Requests < r.Input.AuditEvents*9/10 {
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

// withEtcdAhead returns the alarms that may be etcd's, and whether the report says that clocks differ.
func withEtcdAhead(t *testing.T, logs string, offset time.Duration) (found []report.Finding, noted bool) {
	b := New(Window{})
	readFiles(t, []string{logs}, func(r *parser.Record) {
		if strings.HasPrefix(filepath.Base(string(r.Stream)), "etcd") && !r.Time.IsZero() {
			r = r.Clone()
			r.Time = r.Time.Add(offset)
			if !r.Trace.Start.IsZero() {
				r.Trace.Start = r.Trace.Start.Add(offset)
			}
		}
		b.Add(r)
	})
	r := finish(b, nil)
	noted = slices.ContainsFunc(r.Findings, func(f report.Finding) bool {
		return f.Kind == report.KindTimesDiffer || strings.Contains(strings.Join(f.Evidence, ""), "clocks")
	})
	return slices.DeleteFunc(alarms(r), func(f report.Finding) bool { return f.Cause != report.Storage && f.Cause != report.Other }), noted
}

func TestEtcdsClockIsOff(t *testing.T) {
	f := func(logs string, offsets ...int) {
		want, noted := withEtcdAhead(t, "testdata/"+logs, 0)
		equal(t, logs+": a note on true clocks", noted, false)
		for _, seconds := range offsets {
			got, noted := withEtcdAhead(t, "testdata/"+logs, time.Duration(seconds)*time.Second)
			hasVictims := slices.ContainsFunc(got, func(f report.Finding) bool {
				return slices.Contains(f.Conditions, kube.EtcdSlowDisk) && f.Requests+f.LikelyVictims > 0
			})
			if isSplit := len(got) > len(want) || !hasVictims; isSplit && !noted {
				t.Errorf("%s, with etcd %d s ahead: %d findings in place of %d, and no note", logs, seconds, len(got), len(want))
			}
		}
	}
	for _, node := range []string{"v1.30", "v1.33", "v1.34"} {
		f("nodes/"+node, -5, -2, 2, 4)
	}
	f("clusters/v1.34-etcd3.7", 3)
}

func TestAnOldEtcdsMemberIsNamed(t *testing.T) {
	lost := "2026-07-07 12:00:00.000000 I | rafthttp: peer 6d33 became inactive (message send to peer failed)\n"
	own := "2026-07-07 12:00:08.000000 I | embed: name = cp-1\n2026-07-07 12:00:09.000000 I | etcdserver: restarting member 6d33 in cluster fa7b at commit index 9\n"
	if !slices.ContainsFunc(analyse(lost, own).Findings, func(f report.Finding) bool { return f.Subject == "cp-1" }) {
		t.Error("no finding names cp-1")
	}
}

func TestOneFileOfSeveralNodesNamesNone(t *testing.T) {
	for _, cluster := range []string{"v1.33", "v1.34-etcd3.7"} {
		folder := filepath.Join("testdata", "clusters", cluster)
		r := analyse(storedFiles(t, []string{folder}))
		equal(t, "a node is named", strings.Contains(titles(r), "cp-"), false)
		equal(t, "the report says why", strings.Contains(strings.Join(r.Doubts, "\n"), "several etcd members are in a.log"), true)
		equal(t, "doubts about the raw files", len(analyseFiles(t, folder).Doubts), 0)
	}
}

// jq finds 30 answers of 5xx in the audit logs, besides health checks. 21 of them were slow too.
func TestSummaryCountsASlowFailureAsFailed(t *testing.T) {
	if r := analyseFiles(t, "testdata/clusters/v1.33"); !strings.Contains(r.Summary, " 30 failed requests") {
		t.Errorf("the summary is %q", r.Summary)
	}
}
