// Dumps, in which a header line starts the log of each component.

package input

import (
	"bytes"
	"path"
	"regexp"
	"strings"

	"klogstitch.example/klogstitch/internal/order"
)

var (
	// minikube logs, and tail over several files. Older minikubes put "* " before it.
	sectionHeader = regexp.MustCompile(`^[\s\x{feff}>]*(\* )?==> (.{1,300}?) <==\s*$`)
	// A section of minikube's that is a container: kube-apiserver [0123456789ab].
	containerSection = regexp.MustCompile(`^(\S+) \[.*\]$`)
	// Its other sections, as against tail's files.
	minikubeSection = regexp.MustCompile(`^(Audit|Last Start|Docker|CRI-O|containerd|container status|describe nodes|dmesg|kernel|kubelet)$`)

	// kubectl cluster-info dump starts with the nodes, as JSON or YAML, and has more lists between its logs.
	kubectlNodes = regexp.MustCompile(`^(.*\n){0,10}?(\s+"kind": "NodeList"|items:\r?\n- metadata:)`)
	// With --output-directory, it writes a file for each pod.
	kubectlFile   = regexp.MustCompile(`[^/]+/[^/]+/logs\.txt$`)
	kubectlHeader = regexp.MustCompile(`^[\s\x{feff}>]*==== START (logs for container (\S+) of pod (\S+)/(\S+) ====)\s*$`)
)

// isDump looks only at the first lines, so that no text inside a log can start a section.
func isDump(head []byte) bool {
	const maxLinesAbove = 10
	lines := 0
	for line := range bytes.Lines(head) {
		if sectionOf(line) != nil {
			return true
		}
		if lines++; lines > maxLinesAbove {
			break
		}
	}
	return startsWithNodes(head)
}

// startsWithNodes is false for a log that quotes a list of nodes, since all outside a section would be skipped.
func startsWithNodes(head []byte) bool {
	start := kubectlNodes.Find(head)
	return start != nil && order.SurveyOf(start).LogLines == 0
}

type section struct {
	file
	bulleted bool
	end      []byte // the line that closes it, if one does
}

// sectionOf returns nil unless line is a header.
func sectionOf(line []byte) *section {
	if !bytes.Contains(line, []byte("==")) {
		return nil
	}
	if match := kubectlHeader.FindStringSubmatch(string(line)); match != nil {
		s := &section{end: []byte("==== END " + match[1])}
		s.setContainer(match[3], match[4], match[2])
		s.nameInBundle("", match[2])
		return s
	}
	match := sectionHeader.FindSubmatch(line)
	if match == nil {
		return nil
	}
	name := string(match[2])
	s := &section{file: file{path: name, stream: name}, bulleted: match[1] != nil}
	if container := containerSection.FindStringSubmatch(name); container != nil {
		s.component = componentOf(container[1])
	} else if minikubeSection.MatchString(name) || name == apiServer {
		s.component = componentOf(name)
	} else if s.place = placeOf(name); s.log == "" {
		s.stream = path.Dir(name)
		s.shorten()
	}
	return s
}

// dumpFeeder gives each section a stream. A header with arrows is its first line.
func (r *reader) dumpFeeder(f *file, head []byte) feeder {
	outside, discard := r.feeder(r.enter(f, f.path)), func([]byte, bool) {}
	if startsWithNodes(head) {
		r.skip(f.path, "the lists of objects in it")
		outside = discard
	}
	feed, bundle := outside, kubectlFile.ReplaceAllString(f.stream, "")
	current := &section{bulleted: true} // a bullet stands above the first header too
	midLine := false
	return func(text []byte, partial bool) {
		if len(text) == 0 {
			feed(text, partial)
		}
		for text := range bytes.Lines(text) {
			next := sectionOf(text)
			// A container may run tail itself.
			starts := next != nil && !midLine && (current.end == nil || next.end != nil)
			if starts {
				r.parser.Flush()
				current = next
				next.stream = strings.TrimPrefix(path.Join(bundle, next.stream), StdinName+"/")
				feed = r.feeder(r.enter(&next.file, f.path))
				if isManifest(next.path) {
					r.skip(next.path, notALog)
				}
				if isManifest(next.path) || r.skipsForeign(next.place) {
					feed = discard
				}
				if next.end != nil {
					continue
				}
			}
			if current.bulleted && !midLine {
				if text = bytes.TrimPrefix(text, []byte("* ")); string(bytes.TrimSpace(text)) == "*" {
					continue
				}
			}
			midLine = !bytes.HasSuffix(text, []byte("\n"))
			if last, _, ends := bytes.Cut(text, current.end); ends && current.end != nil { // the log's last line may lack its newline
				feed(last, false)
				r.parser.Flush()
				r.enter(f, f.path)
				current, feed = &section{}, outside
				continue
			}
			feed(text, partial)
		}
	}
}
