// What a file's path says: whose log it is, and which rotation of it.

package input

import (
	"cmp"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"klogstitch.example/klogstitch/internal/kube"
)

const apiServer = "kube-apiserver"

// components maps the names of containers, dump sections and clouds' logs to
// the component. Any other container is a component of its own name.
var components = map[string]string{
	"apiserver": apiServer, "kube-apiserver-audit": apiServer, "kube-audit": apiServer, "kube-audit-admin": apiServer,
	"scheduler": "kube-scheduler", "controller-manager": "kube-controller-manager",
	"etcd-container": "etcd",
	"audit":          "minikube", "last start": "minikube", "describe nodes": "minikube", "container status": "minikube",
	"dmesg": "kernel",
}

// namedLogs are the components whose name is trusted as a file's whole name, as in kubelet.log.
var namedLogs = []string{
	"etcd", "etcd-events", "coredns", "kube-scheduler", "kube-controller-manager", "cloud-controller-manager",
	"kube-proxy", "kubelet", "containerd", "crio", "docker", "dmesg",
}

func componentOf(name string) string {
	name = strings.ToLower(name)
	return cmp.Or(components[name], name)
}

var (
	compressed = regexp.MustCompile(`\.(gz|zst|xz|bz2|lz4)$`)
	// The kubelet's 0.log.20260420-140908, with .tmp while it is compressed, and logrotate's a.log-20260420.
	datedFile = regexp.MustCompile(`^(.+\.log|syslog|messages)[.-](\d{8}[-\d]*|\d{4}-\d\d-\d\d[-\d]*)(\.tmp)?$`)
	// The API server's audit-2026-04-20T14-09-08.939.log.
	stampedFile  = regexp.MustCompile(`^(.+)-(\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d\.\d{3})(\.\w+)?$`)
	numberedFile = regexp.MustCompile(`^(.+\.log|syslog|messages)\.(\d{1,4})$`)

	// The kubelet's RESTARTS.log.
	runFile = regexp.MustCompile(`^(\d{1,9})\.log$`)

	// A must-gather has a folder named after its image, and in it namespaces/NAMESPACE/pods/POD/CONTAINER/CONTAINER/logs.
	gatheredPod = regexp.MustCompile(`^(.*?)(?:[^/]*sha256-[0-9a-f]+/)?namespaces/([^/]+)/pods/([^/]+)/([^/]+)/[^/]+/logs/`)
	// Its other logs are the nodes' services, and the audit logs of OpenShift's own servers.
	gatheredService = regexp.MustCompile(`\b(?:host_service_logs/\w+/([\w-]+)_service\.log|nodes/[^/]+/[^/]+_logs_(\w+)|audit_logs/((?:openshift|oauth)-\w+|monitoring)/)`)
)

// place is where a file stands among the files of its log.
type place struct {
	log  string // the name that they share in their folder; "" if that is the container's
	run  int    // the container's restarts before it
	date string // of its rotation
	age  int    // its number as a rotation; 1 with a date, and 0 if it is still written

	namespace, pod, node, component string
	foreign                         bool // the layout says that it is not the control plane's
}

func placeOf(filePath string) (p place) {
	filePath = filepath.ToSlash(filePath)
	folder, name := path.Split(filePath)
	p.log = compressed.ReplaceAllString(name, "")
	if match := datedFile.FindStringSubmatch(p.log); match != nil {
		p.log, p.date, p.age = match[1], match[2], 1
	} else if match := stampedFile.FindStringSubmatch(p.log); match != nil {
		p.log, p.date, p.age = match[1]+match[3], match[2], 1
	} else if match := numberedFile.FindStringSubmatch(p.log); match != nil {
		number, _ := strconv.Atoi(match[2])
		p.log, p.age = match[1], number+1
	}

	stem := strings.TrimSuffix(p.log, path.Ext(p.log))
	if namespace, pod, container := kube.ContainerOfPath(folder + p.log); container != "" {
		p.setContainer(namespace, pod, container)
	} else if match := gatheredPod.FindStringSubmatch(filePath); match != nil {
		p.setContainer(match[2], match[3], match[4])
		if strings.HasPrefix(stem, "current") {
			p.run = 1
		}
		p.log = ""
	} else if match := gatheredService.FindStringSubmatch(filePath); match != nil {
		p.component, p.foreign = strings.Join(match[1:], ""), true
	} else if slices.Contains(namedLogs, stem) {
		p.component = componentOf(stem)
	}
	container := path.Base(folder)
	isContainer := p.pod != "" || container == apiServer || slices.Contains(namedLogs, container)
	if run := runFile.FindStringSubmatch(p.log); run != nil && isContainer {
		p.run, _ = strconv.Atoi(run[1])
		p.log, p.component = "", cmp.Or(p.component, container)
	}
	return p
}

func (p *place) setContainer(namespace, pod, container string) {
	role := kube.RoleOf(namespace, pod, container)
	p.namespace, p.pod, p.node, p.component, p.foreign = namespace, pod, role.Node, role.Component, !role.ControlPlane
}

// shorten names a must-gather's log by its node and container, since its path fills several lines.
func (f *file) shorten() {
	if match := gatheredPod.FindStringSubmatch(filepath.ToSlash(f.path)); match != nil {
		f.nameInBundle(match[1], match[4])
	}
}

// nameInBundle gives the logs of one node a folder in common, by which a report joins them and names the node.
func (f *file) nameInBundle(bundle, container string) {
	folder := cmp.Or(f.node, f.pod)
	if f.node == "" && !f.foreign { // in the kubelet's form, from which a report takes the namespace as the cluster
		folder = f.namespace + "_" + f.pod + "_hosted"
	}
	f.stream, f.writer, f.bundled = path.Join(bundle, folder, container), f.pod, true
}

// compare orders the files of one log, oldest first.
func (p place) compare(q place) int {
	return cmp.Or(cmp.Compare(p.run, q.run), cmp.Compare(q.age, p.age), cmp.Compare(p.date, q.date))
}

// file is a file on disk or in an archive.
type file struct {
	path  string
	size  int64
	named bool // by the user, so that it is read whatever it holds
	depth int  // archives around it
	index int  // among the members of its archive
	place

	stream, writer string
	bundled        bool // stream names the writer too
	isCopy         bool // of the same rotation, which is read instead
}

// logPath names the log that f belongs to.
func (f *file) logPath() string { return filepath.Join(filepath.Dir(f.path), f.log) }

// arrange gives each file its stream. It puts the files of one log together and
// oldest first, where the first of them stood.
func arrange(files []*file, namesApart bool) []*file {
	var logs [][]*file
	index := map[string]int{}
	pods := map[string]map[string]bool{} // of each component
	for _, f := range files {
		f.stream = f.path
		if f.pod != "" && !f.named {
			if pods[f.component] == nil {
				pods[f.component] = map[string]bool{}
			}
			pods[f.component][f.pod] = true
		}
		if i, seen := index[f.logPath()]; seen && (!f.named || !namesApart) {
			logs[i] = append(logs[i], f)
		} else {
			index[f.logPath()] = len(logs)
			logs = append(logs, []*file{f})
		}
	}
	for _, log := range logs {
		slices.SortStableFunc(log, func(a, b *file) int {
			if order := a.compare(b.place); order != 0 || a.named {
				return order
			}
			return cmp.Compare(a.path, b.path) // the file before its compressed copy, which may be unfinished
		})
		rotated := log[0].compare(log[len(log)-1].place) != 0
		for i, f := range log {
			same := i > 0 && f.compare(log[i-1].place) == 0
			if same && f.date != "" && !f.named {
				f.isCopy = true
			} else if rotated && !same {
				f.stream = f.logPath()
			}
			if !f.named && len(pods[f.component]) > 1 {
				f.writer = f.pod
			}
			f.shorten()
		}
	}
	return slices.Concat(logs...)
}
