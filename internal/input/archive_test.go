package input

import (
	"archive/zip"
	"bytes"
	"fmt"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

const (
	apiFolder  = "pods/kube-system_kube-apiserver-cp-1_0a1b/kube-apiserver"
	etcdFolder = "pods/kube-system_etcd-cp-1_2c3d/etcd"
	etcdLine   = `{"level":"warn","ts":"2026-04-20T14:00:00.1Z","caller":"wal/wal.go:805","msg":"slow fdatasync","took":"1.2s"}`
)

// podsCopy is a /var/log/pods in which every rotation cuts a trace, in the order of ls.
func podsCopy(t *testing.T) (members []member, want map[string][]string) {
	lines, times := sample(t)
	var parts [4]string
	part := 0
	for i, line := range lines {
		if strings.HasSuffix(line, "END") && part < 2 || i == len(lines)-1 {
			part++
		}
		parts[part] += times[i].Format(time.RFC3339Nano) + " stderr F " + line + "\n"
	}
	members = []member{
		{etcdFolder + "/0.log", "2026-04-20T14:00:00.1Z stderr F " + etcdLine + "\n"},
		{apiFolder + "/10.log", parts[3]},
		{apiFolder + "/9.log", parts[2]},
		{apiFolder + "/9.log.20260420-135900.gz", gz(parts[0])},
		{apiFolder + "/9.log.20260420-140000", parts[1]},
	}
	return members, map[string][]string{apiFolder: recordsOf(t, joined(lines)), etcdFolder + "/0.log": recordsOf(t, etcdLine)}
}

func under(prefix string, streams map[string][]string) map[string][]string {
	moved := map[string][]string{}
	for stream, records := range streams {
		moved[prefix+stream] = records
	}
	return moved
}

func TestPodsInEveryContainer(t *testing.T) {
	members, want := podsCopy(t)
	folderOf(t, members...)
	t.Setenv("TMPDIR", "/nowhere")
	got := readAll(t, Source{Names: []string{"pods"}})
	got.check(t, "folder", want)
	if got.labels[apiFolder] != "kube-apiserver" || got.labels[etcdFolder+"/0.log"] != "etcd" || got.warnings != "" {
		t.Errorf("labels %q, warnings %q", got.labels, got.warnings)
	}
	var names []string
	for _, m := range members {
		names = append(names, m.name)
	}
	readAll(t, Source{Names: names}).check(t, "a shell's glob", want)
	if got := readAll(t, Source{Names: names, NamesApart: true}); len(got.records) != len(names) {
		t.Errorf("names apart: %q", got.labels)
	}

	random := rand.New(rand.NewPCG(1, 2))
	for name, pack := range map[string]func() string{
		"tar": func() string { return tarOf(members...) },
		"tgz": func() string { return gz(tarOf(members...)) },
		"zst": func() string { return compress("zst", tarOf(members...)) },
		"xz":  func() string { return compress("xz", tarOf(members...)) },
		"zip": func() string { return zipOf(members...) },
	} {
		random.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
		packed := pack()
		folderOf(t, member{"a", packed}, member{"b", zipOf(member{"inner", packed})})
		readAll(t, Source{Names: []string{"a"}}).check(t, name, under("a/", want))
		readAll(t, Source{Names: []string{"b"}}).check(t, name+" in a zip", under("b/inner/", want))
		readAll(t, Source{Stdin: strings.NewReader(packed)}).check(t, name+" from a pipe", want)
	}
}

// The files are from tar, bzip2 and 7-Zip. Each holds logs/a.log and logs/a.log.1.
func TestArchivesOfOtherTools(t *testing.T) {
	want := recordsOf(t, strings.Repeat("older\n", 100)+strings.Repeat("newer\n", 100))
	for _, name := range []string{"logs.tar.bz2", "logs.7z", "bzip2.zip"} {
		packed, err := os.ReadFile("testdata/" + name)
		must(err)
		readAll(t, Source{Names: []string{"testdata/" + name}}).check(t, name, map[string][]string{"testdata/" + name + "/logs/a.log": want})
		readAll(t, Source{Stdin: bytes.NewReader(packed)}).check(t, name+" from a pipe", map[string][]string{"logs/a.log": want})
	}
}

func TestZipMethods(t *testing.T) {
	read := func(method uint16, format string) result {
		var out bytes.Buffer
		w := zip.NewWriter(&out)
		const text = "one\n"
		packed := compress(format, text)
		entry, err := w.CreateRaw(&zip.FileHeader{
			Name: "a.log", Method: method, CRC32: crc32.ChecksumIEEE([]byte(text)),
			CompressedSize64: uint64(len(packed)), UncompressedSize64: uint64(len(text)),
		})
		must(err)
		_, err = io.WriteString(entry, packed)
		must(err)
		must(w.Close())
		return readAll(t, Source{Stdin: &out})
	}
	read(93, "zst").check(t, "zstd", map[string][]string{"a.log": recordsOf(t, "one")})
	read(95, "xz").check(t, "xz", map[string][]string{"a.log": recordsOf(t, "one")})
	for method := range zipMethods {
		if got := read(method, "gz"); !strings.HasPrefix(fmt.Sprint(got.err), "a.log: ") {
			t.Errorf("method %d, of other data: %v", method, got.err)
		}
	}
}

func TestArchiveLargerThanMemory(t *testing.T) {
	members, want := podsCopy(t)
	lower(t, &maxHeld, 100)
	folderOf(t, member{"a", gz(tarOf(members...))})
	readAll(t, Source{Names: []string{"a"}}).check(t, "in several passes", under("a/", want))

	got := readAll(t, Source{Stdin: strings.NewReader(tarOf(members[3], members[4], members[2], members[1]))})
	got.check(t, "in one pass", map[string][]string{apiFolder: want[apiFolder]})
	if got := readAll(t, Source{Stdin: strings.NewReader(tarOf(members...))}); !strings.Contains(got.warnings, "9.log: read after a newer file") {
		t.Errorf("out of order in one pass: %q, %v", got.warnings, got.err)
	}
	if got := readAll(t, Source{Stdin: strings.NewReader(zipOf(members...))}); got.err == nil || !strings.Contains(got.err.Error(), "a file of its own") {
		t.Errorf("a large zip from a pipe: %v", got.err)
	}
}

func TestRotations(t *testing.T) {
	f := func(stream string, oldestFirst ...string) {
		t.Helper()
		var members []member
		for _, name := range oldestFirst {
			members = append(members, member{name, name + "\n"})
		}
		folderOf(t, members...)
		readAll(t, Source{Names: []string{"."}}).check(t, stream, map[string][]string{stream: recordsOf(t, joined(oldestFirst))})
	}
	f("a.log", "a.log.10.gz", "a.log.2.gz", "a.log.1", "a.log")
	f("syslog", "syslog-20260419", "syslog-20260420", "syslog")
	f("audit.log", "audit-2026-04-19T23-00-00.000.log.gz", "audit-2026-04-20T01-00-00.000.log", "audit.log")
	f("kube-apiserver", "kube-apiserver/0.log", "kube-apiserver/1.log")
	f("a.log.1", "a.log.1")

	folderOf(t, member{"1.log", "a\n"}, member{"2.log", "b\n"}, member{"2.log.gz", gz("c\n")})
	if got := readAll(t, Source{Names: []string{"."}}); len(got.records) != 3 {
		t.Errorf("the logs of three servers: %q", got.labels)
	}
}

func TestPodIsTheWriterOnlyAmongSeveral(t *testing.T) {
	other := strings.Replace(apiFolder, "cp-1", "cp-2", 1) + "/0.log"
	scheduler := "containers/kube-scheduler-cp-1_kube-system_kube-scheduler-" + strings.Repeat("a", 64) + ".log"
	folderOf(t, member{apiFolder + "/0.log", "a\n"}, member{other, "b\n"}, member{scheduler, "c\n"}, member{"etcd-timeouts.log", "d\n"}, member{"kubelet.log", "e\n"})
	got := readAll(t, Source{Names: []string{"."}}).labels
	for stream, want := range map[string]string{
		apiFolder + "/0.log": "kube-apiserver kube-apiserver-cp-1", other: "kube-apiserver kube-apiserver-cp-2",
		scheduler: "kube-scheduler", "etcd-timeouts.log": "", "kubelet.log": "kubelet",
	} {
		if label, found := got[stream]; !found || label != want {
			t.Errorf("%s: %q, want %q", stream, label, want)
		}
	}
}

func TestWhatIsNoLogIsSkippedAloud(t *testing.T) {
	lines, _ := sample(t)
	skipped := []member{
		{"db", "\x00\x00\x00\xed\xda\x0c\xed"}, {"._api.log", "\x00\x05\x16\x07\x00\x02"}, {"CHANGELOG.md", "# Title\n"},
		{"pod.yaml", "kind: Pod\nstatus:\n  lastState:\n    terminated:\n      message: |\n        " + lines[10] + "\n"},
		{"system.journal", "LPKSHHRH\x00"}, {"core.gz", gz("\x7fELF\x02\x01")},
		{"api.log.20260420-140000.tmp", gz(lines[0])[:20]}, {"\x1b[2J", "x"},
	}
	members := slices.Concat(skipped, []member{{"api.log.20260420-140000", joined(lines)}, {"out", joined(lines)}, {"empty", ""}})
	want := recordsOf(t, joined(lines))
	f := func(name, prefix string) result {
		t.Helper()
		got := readAll(t, Source{Names: []string{name}})
		got.check(t, name, map[string][]string{prefix + "api.log.20260420-140000": want, prefix + "out": want})
		for _, m := range skipped[:len(skipped)-1] {
			if !strings.Contains(got.warnings, m.name) {
				t.Errorf("%s: no word of %s in %s", name, m.name, got.warnings)
			}
		}
		if !strings.Contains(got.warnings, `\x1b[2J"`) {
			t.Errorf("%s: a name is not quoted in %q", name, got.warnings)
		}
		return got
	}
	folderOf(t, member{"a", tarOf(members...)}, member{"none", tarOf(skipped[:3]...)})
	f("a", "a/")
	if got := readAll(t, Source{Names: []string{"none"}}); fmt.Sprint(got.err) != "none: found no log in it" {
		t.Errorf("got %v", got.err)
	}
	folderOf(t, members...)
	must(os.Symlink("out", "link.log"))
	must(os.Symlink("nowhere", "broken.log"))
	must(os.Symlink(".", "loop"))
	if got := f(".", ""); !strings.Contains(got.warnings, "broken.log (its target") || !strings.Contains(got.warnings, "loop (not a regular file)") {
		t.Errorf("got %s", got.warnings)
	}
}

func TestBrokenArchive(t *testing.T) {
	lines, _ := sample(t)
	first, second := member{"first.log", "first\n"}, member{"second.log", joined(lines)}
	f := func(archive, want string, readsFirst bool) {
		t.Helper()
		folderOf(t, member{"a", archive})
		for _, source := range []Source{{Names: []string{"a"}}, {Stdin: strings.NewReader(archive)}} {
			got := readAll(t, source)
			if !strings.Contains(fmt.Sprint(got.err), want) || readsFirst && !strings.Contains(fmt.Sprint(got.records), `"first"`) {
				t.Errorf("want %q, got %v and %q", want, got.err, got.labels)
			}
		}
	}
	flip := func(text string, at int) string { return text[:at] + string([]byte{^text[at]}) + text[at+1:] }
	tgz, zip := gz(tarOf(first, second)), zipOf(first, second)
	f(tgz[:len(tgz)-200], "unexpected EOF", true)
	f(flip(tgz, len(tgz)-6), "checksum", true)
	f(tarOf(first, second)[:5000], "second.log: unexpected EOF", true)
	f(zip[:len(zip)/2], "not a valid zip", false)
	f(flip(zip, len(zip)/2), "second.log: ", true)
	flags := strings.LastIndex(zip, "PK\x01\x02") + 8 // in the index, of the last member
	f(zip[:flags]+"\x09"+zip[flags+1:], "second.log: it is encrypted", true)

	nested, layered := first.content, first.content
	for range maxLayers + 1 {
		nested, layered = zipOf(member{"a.log", nested}), gz(layered)
	}
	f(nested, "inside each other", false)
	f(layered, "inside each other", false)

	lower(t, &maxUnpacked, 10_000)
	f(tgz, "more than its limit", true)
	f(tarOf(first, member{"second.log.gz", gz(strings.Repeat(second.content, 8))}), "more than its limit", true)
}
