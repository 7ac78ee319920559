//go:build linux

// Command soak runs both plugins in a real Fluent Bit under a steady load, with
// log rotation and hot reloads, and fails unless every line arrives exactly
// once, and every request is counted once. test/bench/README.md gives the method.
package main

import (
	"context"
	"embed"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"klogstitch.example/klogstitch/test/bench/host"
	"klogstitch.example/klogstitch/test/bench/load"
)

//go:embed fluent-bit.yaml
var config embed.FS

type soak struct {
	duration, rotateEvery, reloadEvery, gap time.Duration
	rate                                    int

	host                    *host.Host
	process                 *host.Process
	writer                  *writer
	control, filter, output *ledger
	metricsPorts            [2]int

	elapsed time.Duration
	reloads int
	samples []host.Usage
}

func main() {
	log.SetFlags(log.Ltime)
	s := &soak{control: newLedger("control"), filter: newLedger("filter"), output: newLedger("output")}
	flag.DurationVar(&s.duration, "duration", time.Hour, "how long to write")
	flag.IntVar(&s.rate, "rate", 1000, "lines a second")
	flag.DurationVar(&s.rotateEvery, "rotate", 20*time.Second, "time between rotations")
	flag.DurationVar(&s.reloadEvery, "reload", 47*time.Second, "time between hot reloads")
	flag.DurationVar(&s.gap, "gap", 2*time.Second, "least time between a reload and a rotation; at 0 Fluent Bit itself loses lines")
	flag.Parse()
	if err := s.run(); err != nil {
		log.Fatal(err)
	}
}

func (s *soak) run() (err error) {
	if s.duration <= 0 || s.rate <= 0 {
		return errors.New("-duration and -rate must be above 0")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if s.host, err = host.New("soak", config); err != nil {
		return err
	}
	if err := s.soak(ctx); err != nil {
		return fmt.Errorf("%w\nFluent Bit's log and files are kept in %s", err, s.host.Dir)
	}
	s.host.Close()
	return nil
}

func (s *soak) soak(ctx context.Context) error {
	generator, err := load.New(load.Soak, 1)
	if err != nil {
		return err
	}
	s.writer = &writer{path: s.host.Path("apiserver.log"), generator: generator, ledgers: []*ledger{s.control, s.filter, s.output}}
	if err := s.writer.open(); err != nil {
		return err
	}
	receiver := s.serve()
	defer receiver.Close()
	stdout, received := s.pipe()
	if err := s.start(stdout, receiver.URL); err != nil {
		return err
	}
	defer s.process.Kill()

	err = s.write(ctx)
	if err == nil {
		err = s.drain()
	}
	err = errors.Join(err, s.process.Stop(), stdout.Close(), <-received)
	s.report()
	requests := int(generator.Requests)
	return errors.Join(err, s.control.verdict(0), s.filter.verdict(requests), s.output.verdict(requests))
}

// serve takes the records of the stock http outputs.
func (s *soak) serve() *httptest.Server {
	mux := http.NewServeMux()
	for _, l := range []*ledger{s.control, s.filter} {
		mux.HandleFunc("POST /"+l.name, func(w http.ResponseWriter, r *http.Request) {
			if err := l.receive(r.Body); err != nil {
				log.Printf("lane %s: %v", l.name, err)
				w.WriteHeader(http.StatusInternalServerError)
			}
		})
	}
	return httptest.NewServer(mux)
}

// pipe takes the records of our output.
func (s *soak) pipe() (io.WriteCloser, <-chan error) {
	reader, writer := io.Pipe()
	received := make(chan error, 1)
	go func() {
		defer reader.Close()
		received <- s.output.receive(reader)
	}()
	return writer, received
}

func (s *soak) start(stdout io.Writer, receiverURL string) (err error) {
	for s.metricsPorts[0] == s.metricsPorts[1] {
		for i := range s.metricsPorts {
			if s.metricsPorts[i], err = host.FreePort(); err != nil {
				return err
			}
		}
	}
	s.process, err = s.host.Start(stdout, []string{
		"RECEIVER_PORT=" + receiverURL[strings.LastIndexByte(receiverURL, ':')+1:],
		fmt.Sprint("FILTER_METRICS_PORT=", s.metricsPorts[0]),
		fmt.Sprint("OUTPUT_METRICS_PORT=", s.metricsPorts[1]),
	}, "-c", "fluent-bit.yaml")
	return err
}

// running reports whether Fluent Bit has started once, and again for each reload.
func (s *soak) running() bool {
	return strings.Count(s.process.Log(), "[output:http:http.1] worker #0 started") > s.reloads
}

// write keeps the load steady and disturbs it, until the time is up or ctx ends.
func (s *soak) write(ctx context.Context) error {
	ticker := time.NewTicker(50 * time.Millisecond)
	defer ticker.Stop()
	start := time.Now()
	d := disturbances{starting: true}
	for s.elapsed < s.duration && ctx.Err() == nil {
		<-ticker.C
		s.elapsed = time.Since(start)
		if err := s.process.Alive(); err != nil {
			return s.process.Explain(err)
		}
		if err := s.writer.writeUpTo(int(s.elapsed.Seconds() * float64(s.rate))); err != nil {
			return err
		}
		if err := s.disturb(&d); err != nil {
			return err
		}
		if len(s.samples) < int(s.elapsed.Seconds()) {
			if err := s.sample(); err != nil {
				return err
			}
		}
	}
	for !s.running() && s.process.Alive() == nil && time.Since(start) < s.elapsed+time.Minute {
		<-ticker.C
	}
	return s.writer.finish()
}

// disturbances holds times since the start.
type disturbances struct {
	starting          bool
	rotated, reloaded time.Duration
	last              time.Duration // of a rotation, or of the end of a reload
	written           int           // lines, at that time
}

// caughtUp reports whether each lane has had as many lines as were written at the last disturbance.
// On a busy machine tail may lag by more than the gap, and a reload loses what it has not read of a rotated file.
func (s *soak) caughtUp(d *disturbances) bool {
	return !slices.ContainsFunc(s.writer.ledgers, func(l *ledger) bool { return l.balance().missing > s.writer.written-d.written })
}

func (s *soak) disturb(d *disturbances) error {
	if d.starting {
		if d.starting = !s.running(); d.starting && s.elapsed-d.reloaded > time.Minute {
			return s.process.Explain(errors.New("fluent-bit has been starting for a minute"))
		}
		d.last, d.written = s.elapsed, s.writer.written
	}
	switch {
	case s.elapsed-d.last < s.gap, s.gap > 0 && !s.caughtUp(d):
	case s.elapsed-d.reloaded >= s.reloadEvery && !d.starting:
		d.reloaded, d.starting = s.elapsed, true
		s.reloads++
		return s.process.Reload()
	case s.elapsed-d.rotated >= s.rotateEvery:
		d.rotated, d.last, d.written = s.elapsed, s.elapsed, s.writer.written
		return s.writer.rotate()
	}
	return nil
}

func (s *soak) sample() error {
	usage, err := s.process.Usage()
	if err != nil {
		return s.process.Explain(err)
	}
	s.samples = append(s.samples, usage)
	if len(s.samples)%60 == 0 {
		filter, output := s.filter.balance(), s.output.balance()
		log.Printf("%v: %.1f MB, %d lines written; filter %d on their way, %d surplus; output %d on their way, %d surplus",
			s.elapsed.Round(time.Second), usage.MemoryMB, s.writer.written, filter.missing, filter.surplus, output.missing, output.surplus)
	}
	if len(s.samples)%15 == 0 {
		for _, port := range s.metricsPorts {
			if _, err := host.Get(port, "/metrics"); err != nil {
				return s.process.Explain(err)
			}
		}
	}
	return nil
}

// drain waits for the lines that are still on their way.
func (s *soak) drain() error {
	waiting := func(l *ledger) bool { return l.balance().missing > 0 }
	for deadline := time.Now().Add(20 * time.Second); slices.ContainsFunc(s.writer.ledgers, waiting) && time.Now().Before(deadline); {
		time.Sleep(100 * time.Millisecond)
	}
	return s.process.Alive()
}
