// What the path of a log tells of its container and its node.

package summary

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"klogstitch.example/klogstitch/internal/kube"
)

// containerOf also knows a container's folder, which names the log of its joined files.
func containerOf(path string) (namespace, pod, container string) {
	if namespace, pod, container = kube.ContainerOfPath(path); container == "" {
		return kube.ContainerOfPath(path + "/0.log")
	}
	return namespace, pod, container
}

// hostedIn returns the namespace of a hosted API server or of its sidecar, and else "".
func hostedIn(path string) string {
	namespace, pod, container := containerOf(path)
	isServersPod := container == kube.ComponentAPIServer || strings.HasPrefix(pod, kube.ComponentAPIServer)
	if isServersPod && kube.RoleOf(namespace, pod, kube.ComponentAPIServer).Node == "" {
		return namespace
	}
	return ""
}

// runID is what changes in the kubelet's paths when a container starts again: its id, or its pod's UID and its restarts.
var runID = regexp.MustCompile(`-[0-9a-f]{64}\.log[^/]*$|_[0-9a-f-]{32,36}(/[^/]+)(/\d+\.log[^/]*)?$`)

// firstFiles has the first path that was read of each container.
type firstFiles map[string]string

// of gives all files of one container the same path.
func (f firstFiles) of(path string) string {
	if _, _, container := containerOf(path); container == "" {
		return path
	}
	key := runID.ReplaceAllString(path, "$1")
	if f[key] == "" && len(f) < maxRows {
		f[key] = path
	}
	return cmp.Or(f[key], path)
}

var (
	// kindWord says what kind of log a file or a folder holds, and not whose.
	kindWord = regexp.MustCompile(`(?i)(\b|_)((kube-?)?api-?servers?|audit|etcd|kernel|dmesg|journal|kubernetes|pods|containers|logs?|txt|(nd)?jsonl?|gz|zst|xz|bz2|lz4)(\b|_)`)
	// numberedName is cp-1, master2 or ip-10-0-1-5.
	numberedName = regexp.MustCompile(`(?i)\b([a-z]+)-?(\d+(?:-\d+)*)\b`)
	// bareID would be left of the name of a cloud's log stream, by which its console finds it.
	bareID = regexp.MustCompile(`^[0-9a-f]{32}$`)
)

// nodePath has the parts of a path that may name a node.
type nodePath struct {
	folders []string
	numbers map[string][]string // by the word before them
}

func nodePathOf(path string) nodePath {
	p := nodePath{strings.Split(path, "/"), map[string][]string{}}
	p.folders = p.folders[:len(p.folders)-1]
	for _, match := range numberedName.FindAllStringSubmatch(strings.ReplaceAll(kindWord.ReplaceAllString(path, "/"), "_", "/"), -1) {
		p.numbers[match[1]] = append(p.numbers[match[1]], match[2])
	}
	return p
}

// differs is true of cp-1 and cp-3 anywhere in two paths, and of sibling folders that name no kind of log.
func (p nodePath) differs(q nodePath) bool {
	for word, own := range p.numbers {
		if others := q.numbers[word]; others != nil && !slices.ContainsFunc(own, func(n string) bool { return slices.Contains(others, n) }) {
			return true
		}
	}
	for i := 0; len(p.folders) == len(q.folders) && i < len(p.folders); i++ {
		if p.folders[i] != q.folders[i] {
			return slices.Equal(p.folders[i+1:], q.folders[i+1:]) && !kindWord.MatchString(p.folders[i]+"/"+q.folders[i])
		}
	}
	return false
}

// withoutKinds makes cp-2 of kube-apiserver-cp-2.log and of cp-2/audit.log.gz, unless the names would no longer differ.
func withoutKinds(names map[string]string) map[string]string {
	nodes, taken := map[string]string{}, map[string]bool{"": true}
	for log, name := range names {
		const separators = "/.-_ "
		for _, part := range kindWord.Split(name, -1) {
			nodes[log] = strings.Trim(nodes[log]+"/"+strings.Trim(part, separators), "/")
		}
		if taken[nodes[log]] || bareID.MatchString(nodes[log]) {
			return names
		}
		taken[nodes[log]] = true
	}
	return nodes
}
