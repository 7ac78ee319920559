// Short names for servers, which mostly go by the paths of their files.

package display

import (
	"cmp"
	"slices"
	"strings"

	"klogstitch.example/klogstitch/internal/report"
)

// Servers maps the name of each server to the part that tells it from the others.
type Servers map[string]string

// ClusterPrefix stands before a finding's title in a report of several clusters, and before a server's name.
func ClusterPrefix(cluster string) string { return cmp.Or(cluster, "(no cluster)") + ": " }

// ServersOf names the servers by their clusters and writers if those differ, and else by their paths.
func ServersOf(r *report.Report) Servers {
	servers, taken := Servers{}, map[string]bool{}
	for _, s := range r.Servers {
		writer, _, hasWriter := strings.Cut(s.Name, " in ") // prod: cp-1 in records.ndjson
		namesNothing := len(r.Servers) == 1 && s.Cluster == ""
		if !hasWriter || namesNothing || taken[writer] {
			return byPaths(r)
		}
		servers[s.Name], taken[writer] = writer, true
	}
	return servers
}

// byPaths drops the folders and the file name that all servers share:
// logs/cp-1/apiserver.log beside logs/cp-2/apiserver.log is cp-1.
func byPaths(r *report.Report) Servers {
	var paths [][]string
	for _, s := range r.Servers {
		paths = append(paths, strings.Split(s.Name, "/"))
	}
	shared := func(part func(path []string) string) bool {
		return len(paths) > 0 && !slices.ContainsFunc(paths, func(p []string) bool { return len(p) == 1 || part(p) != part(paths[0]) })
	}
	for shared(func(p []string) string { return p[0] }) {
		for i, p := range paths {
			paths[i] = p[1:]
		}
	}
	for shared(func(p []string) string { return p[len(p)-1] }) {
		for i, p := range paths {
			paths[i] = p[:len(p)-1]
		}
	}
	servers := Servers{}
	for i, s := range r.Servers {
		servers[s.Name] = strings.Join(paths[i], "/")
	}
	return servers
}

// Short returns the short name of a server, and any other name as it is.
func (s Servers) Short(name string) string { return cmp.Or(s[name], name) }

// List names some servers, or is empty if the report has only one.
func (s Servers) List(names []string) string { return s.list(names, "") }

// Of lists a finding's servers without their cluster, which the finding names itself.
func (s Servers) Of(f report.Finding) string { return s.list(f.Servers, ClusterPrefix(f.Cluster)) }

func (s Servers) list(names []string, prefix string) string {
	if len(s) < 2 {
		return ""
	}
	var short []string
	for _, name := range names {
		short = append(short, strings.TrimPrefix(s.Short(name), prefix))
	}
	return strings.Join(short, ", ")
}
