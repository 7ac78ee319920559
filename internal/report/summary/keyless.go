// Logs without a cluster key. The manifests add one to what they store, so a raw
// log and its own stored records differ in it. Two keys are never one cluster.

package summary

import (
	"cmp"
	"slices"
)

// overlapped lists the clusters that keyless logs have turned out to be of.
type overlapped []string

// sole is the cluster of the other keyless logs too, since they all count as one.
func (o overlapped) sole() string {
	if len(o) == 1 {
		return o[0]
	}
	return ""
}

func (o *overlapped) add(cluster string) {
	if cluster != "" && !slices.Contains(*o, cluster) {
		*o = append(*o, cluster)
	}
}

// joins reports whether two logs that have the same record are of one cluster.
// If chance cannot explain that record, a keyless one takes the other's.
func (o *overlapped) joins(a, b *logRow, isProof bool) bool {
	if isProof && (a.Cluster == "") != (b.Cluster == "") {
		cluster := cmp.Or(a.Cluster, b.Cluster)
		a.Cluster, b.Cluster = cluster, cluster
		o.add(cluster)
	}
	return cmp.Or(a.Cluster, o.sole()) == cmp.Or(b.Cluster, o.sole())
}

// placeKeyless gives the remaining keyless logs their cluster. Beside a single hosted control plane, they are its audit log and its etcd's.
func (b *Builder) placeKeyless() {
	clusters := b.repeats.overlapped
	for _, row := range b.servers.Rows {
		if row.hosted {
			clusters.add(row.Cluster)
		}
	}
	cluster := clusters.sole()
	if cluster == "" {
		return
	}
	for _, row := range b.servers.Rows {
		row.Cluster = cmp.Or(row.Cluster, cluster)
	}
	b.servers.origins = nil
	if keyless := b.loads[""]; keyless != nil {
		delete(b.loads, "")
		b.loads.of(cluster).merge(keyless)
	}
}
