// The words for each condition that a line can state.

package wording

import (
	"cmp"
	"strings"

	"klogstitch.example/klogstitch/internal/incident"
	"klogstitch.example/klogstitch/internal/kube"
	"klogstitch.example/klogstitch/internal/report/display"
	"klogstitch.example/klogstitch/internal/top"
)

type condition struct {
	label string
	// consequence is what to say where it follows from another finding.
	consequence string
	next        []string
}

var conditions = map[string]condition{
	kube.EtcdFull: {label: "etcd is full", next: []string{
		"Compact and defragment it, then clear the alarm: etcdctl compact REVISION, etcdctl defrag, etcdctl alarm disarm.",
		"Find what fills it (apiserver_storage_objects).",
		"If all of that is needed, raise etcd's --quota-backend-bytes.",
	}},
	kube.EtcdUnreachable: {label: "etcd is unreachable", next: []string{
		"Check that etcd runs and listens there: crictl ps -a --name etcd, and etcdctl endpoint health.",
		"Compare --etcd-servers with its address, and check the network and the certificates between the two.",
	}},
	kube.EtcdNoLeader: {label: "etcd has no leader", next: []string{
		etcdStatusAdvice, "A majority of its members must be up and reach each other.",
	}},
	kube.EtcdLeaderChanged: {label: "etcd changed its leader", next: []string{
		"Find why the old leader was lost: a restart, a slow disk or the network between the members (etcd_network_peer_round_trip_time_seconds).",
	}},
	kube.EtcdSlowDisk: {label: "slow etcd disk", next: []string{
		"Check etcd's disk (etcd_disk_wal_fsync_duration_seconds): what else wrote to it then, and whether it ran out of IOPS.",
		"Give etcd a fast disk of its own.",
	}},
	kube.EtcdDefrag: {label: "etcd defragmentation", next: []string{
		"A member serves nothing while it defragments. Do one at a time when the cluster is quiet, and point the API servers at all members.",
	}},
	kube.EtcdSlowCompaction: {label: "slow etcd compaction", next: []string{
		"Find what writes most, since a compaction deletes the old revisions of the last five minutes, and check etcd's disk.",
	}},
	kube.EtcdPeerUnreachable: {label: "an etcd member is unreachable", next: []string{
		"Check that the member runs, and the network and the certificates between the members (port 2380).", etcdStatusAdvice,
	}},
	kube.EtcdStopped: {label: "etcd was stopped", consequence: "etcd was told to stop by a signal.", next: []string{
		"Find who stopped it: an upgrade, a change to its manifest, a failed liveness probe or a shutdown of its machine.",
	}},
	incident.EtcdDied: {label: "etcd died", next: []string{"Read its last lines, and fix what they name before it starts again.", etcdStatusAdvice}},
	kube.EtcdCorrupt: {label: "etcd is corrupt", next: []string{
		"Find the member that differs (etcdctl endpoint hashkv --cluster), and replace it or restore a snapshot. Only then clear the alarm.",
	}},
	kube.EtcdClockDrift: {label: "the clocks of etcd's members differ", next: []string{"Check the time synchronisation on each control-plane node."}},
	kube.RequestTooLarge: {label: "request too large for etcd", next: []string{
		"The server is well. Have that client store less in one object: etcd takes 1.5 MiB by default.",
	}},
	kube.WatchersTooSlow: {label: "watchers were closed as too slow", next: []string{
		"Their clients list again. Find who changes this resource so often, and check the clients' CPU and network.",
	}},
	kube.OutOfMemory: {label: "the kernel killed it for lack of memory", next: []string{
		"Look for large LISTs just before it, and raise the memory of the machine or the limit of the pod.",
	}},
	kube.DatastoreSlow: {label: "slow datastore", next: []string{
		"Check the database behind kine: its disk, its load, and whether compaction keeps the kine table small.",
	}},
	kube.DecryptionFailed: {label: "decryption fails", next: []string{
		"Put the provider and key that wrote these objects back into --encryption-provider-config, on every API server, or repair the KMS plugin.",
	}},
	kube.WatchCacheFailing: {label: "a watch cache cannot fill", consequence: "A watch cache could not fill meanwhile.", next: []string{
		"Read the error: the server cannot list this resource from etcd, or cannot decode or convert one of its objects.",
	}},
	kube.AggregatedAPIDown: {label: "aggregated API is down", next: []string{
		"Check the pods and the Service behind it, and that the control plane can reach them. If it was uninstalled, delete its APIService.",
		"kubectl get apiservices",
	}},
	kube.CertificateExpired: {label: "a certificate has expired", next: []string{
		"Renew it (kubeadm certs check-expiration), and restart what uses it. If it is not valid yet, check the clocks.",
	}},
	kube.HealthCheckFailed: {label: "a health check fails", consequence: "The server's health checks failed meanwhile.", next: []string{
		"See what the check waits for in the lines before it.",
		"kubectl get --raw '/readyz?verbose'",
	}},
	kube.LeaderElectionLost: {label: "leader election lost", consequence: "A controller lost its leader election, as a consequence.", next: []string{
		"It could not renew its lease in time: look at the API server's and etcd's logs for the 10 s before.",
	}},
}

// condition words a trouble that lines state, and that is not one of storage.
func (w *writer) condition() string {
	p := w.p
	c, known := conditions[p.Condition]
	if !known {
		c = condition{label: strings.ReplaceAll(p.Condition, "_", " "), next: []string{"Read the line, and those around it."}}
	}
	w.f.Next = c.next
	what := linesSaySo(p.Conditions.Count(p.Condition))
	if p.Statuses.Total() > 0 {
		what += ", and " + display.Plural(p.Statuses.Total(), "request") + " failed"
	}
	if names := top.First(p.Subjects.Names(), 2); len(names) > 0 {
		what = cmp.Or(p.Subject, strings.Join(names, ", ")) + "; " + what
	}
	if p.Condition == kube.RequestTooLarge && w.f.Subject != "" {
		what = "sent by " + w.f.Subject + "; " + what
	}
	if len(p.Subjects.Names()) > 2 {
		w.showNames("About", &p.Subjects)
	}
	return c.label + ": " + what + "."
}

func linesSaySo(n int) string {
	if n == 1 {
		return "1 line says so"
	}
	return display.Plural(n, "line") + " say so"
}
