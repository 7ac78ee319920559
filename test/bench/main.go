//go:build linux

// Command bench measures what klogstitch costs, beside pipelines without it, in
// a real Fluent Bit. README.md gives the method. Tables go to stdout
// as Markdown, and progress to stderr.
package main

import (
	"context"
	"embed"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/prometheus/procfs"

	"klogstitch.example/klogstitch/test/bench/host"
	"klogstitch.example/klogstitch/test/bench/load"
	"klogstitch.example/klogstitch/test/internal/project"
)

//go:embed pipelines
var configs embed.FS

type bench struct {
	megabytes, rounds       int
	seed                    uint64
	storage                 string
	parts, loads, pipelines *choice

	host *host.Host
}

var parts = []struct {
	name string
	run  func(*bench, context.Context) error
}{{"throughput", (*bench).throughput}, {"memory", (*bench).memory}, {"idle", (*bench).idle}}

func main() {
	log.SetFlags(log.Ltime)
	b := &bench{parts: new(choice), pipelines: new(choice), loads: &choice{known: []string{load.Ordinary.Name, load.Incident.Name, load.Audit.Name, load.Quick.Name}}}
	for _, p := range parts {
		b.parts.known = append(b.parts.known, p.name)
	}
	for _, g := range groups {
		b.pipelines.known = append(b.pipelines.known, "@"+g.name)
		for _, p := range g.pipelines {
			if !slices.Contains(b.pipelines.known, p.name) {
				b.pipelines.known = append(b.pipelines.known, p.name)
			}
		}
	}
	flag.IntVar(&b.megabytes, "mb", 30, "size of each load")
	flag.IntVar(&b.rounds, "rounds", 10, "timed runs of each pipeline")
	flag.Uint64Var(&b.seed, "seed", 1, "seed of the loads")
	flag.StringVar(&b.storage, "storage", "", "storage.type in place of the DaemonSet's, such as memory")
	b.parts.bind("parts")
	b.loads.bind("loads")
	b.pipelines.bind("pipelines")
	flag.Parse()
	if err := b.run(); err != nil {
		log.Fatal(err)
	}
}

// choice is a flag that narrows a list to the items that it names.
type choice struct{ known, chosen []string }

func (c *choice) bind(flagName string) {
	flag.Func(flagName, "only these of "+strings.Join(c.known, ","), func(text string) error {
		c.chosen = strings.Split(text, ",")
		for _, name := range c.chosen {
			if !slices.Contains(c.known, name) {
				return fmt.Errorf("there is no %q", name)
			}
		}
		return nil
	})
}

func (c *choice) has(name string) bool { return c.chosen == nil || slices.Contains(c.chosen, name) }

func (b *bench) run() error {
	if b.megabytes < 1 || b.rounds < 1 {
		return errors.New("-mb and -rounds take a number from 1 on")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	files, err := fs.Sub(configs, "pipelines")
	if err != nil {
		return err
	}
	if b.host, err = host.New("bench", files); err != nil {
		return err
	}
	defer b.host.Close()
	for name, vary := range daemonSetVariants {
		config, err := daemonSetConfig(b.storage, vary)
		if err != nil {
			return err
		}
		if err := os.WriteFile(b.host.Path(name), config, 0o644); err != nil {
			return err
		}
	}

	fmt.Printf("%s, %s, %d cores of %s.\n", b.host.Version, runtime.Version(), runtime.NumCPU(), cpuModel())
	for _, p := range parts {
		if !b.parts.has(p.name) {
			continue
		}
		if err := p.run(b, ctx); err != nil {
			return err
		}
	}
	log.Print("done")
	return nil
}

// trials pairs the chosen pipelines with the chosen loads. A size of 0 leaves a pipeline out.
func (b *bench) trials(megabytes func(group, pipeline) int) (trials []*trial, err error) {
	for _, g := range groups {
		for _, mix := range g.mixes {
			mix.CRI = g.cri
			for _, p := range g.pipelines {
				chosen := b.loads.has(mix.Name) && (b.pipelines.has(p.name) || b.pipelines.has("@"+g.name))
				if !chosen || megabytes(g, p) == 0 {
					continue
				}
				t := &trial{pipeline: p, group: g.name, lingers: g.lingers, host: b.host}
				if t.load, err = load.Cached(project.Path(".cache", "loads"), mix, megabytes(g, p), b.seed); err != nil {
					return nil, err
				}
				trials = append(trials, t)
			}
		}
	}
	return trials, nil
}

func cpuModel() string {
	if proc, err := procfs.NewDefaultFS(); err == nil {
		if cpus, err := proc.CPUInfo(); err == nil && len(cpus) > 0 && cpus[0].ModelName != "" {
			return cpus[0].ModelName
		}
	}
	return runtime.GOARCH
}
