// The ports that the process serves, and the instances behind each. A hot
// reload closes every instance and starts new ones a moment later, so both
// linger after their last user has gone.

package metrics

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"syscall"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"
	"golang.org/x/net/netutil"
)

var endpoints = &endpointSet{linger: 30 * time.Second, byAddress: map[string]*endpoint{}}

type endpointSet struct {
	mu        sync.Mutex // guards every endpoint and instance too
	linger    time.Duration
	byAddress map[string]*endpoint
}

type endpoint struct {
	address   *net.TCPAddr
	listener  net.Listener
	server    *http.Server
	instances map[identity]*instance
}

type identity struct{ plugin, name, node, cluster string }

// instance holds the series of one identity, across its Recorders.
type instance struct {
	identity identity
	endpoint *endpoint
	registry *prometheus.Registry // its own, so that it can be removed whole
	health   *healthCollector
	traffic  *traffic
	gauges   gaugeCollector
	users    int
	leaves   int // tells the timer of the last leave from earlier ones
}

func (s *endpointSet) join(listen string, id identity, health *Health) (*instance, error) {
	address, err := resolve(listen)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	e := s.byAddress[address.String()]
	if e == nil {
		s.releaseUnused(address.Port)
		if e, err = s.serve(address); err != nil {
			return nil, err
		}
		s.byAddress[address.String()] = e
	}
	in := e.instances[id]
	if in == nil {
		in = e.add(id)
	}
	in.users++
	in.health.add(health)
	return in, nil
}

func (s *endpointSet) leave(in *instance, health *Health) {
	s.mu.Lock()
	defer s.mu.Unlock()
	in.health.retire(health)
	in.users--
	in.leaves++
	leaves := in.leaves
	time.AfterFunc(s.linger, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if in.users == 0 && in.leaves == leaves {
			s.remove(in)
		}
	})
}

// releaseUnused frees a port for a reload that changed only the host.
func (s *endpointSet) releaseUnused(port int) {
	for _, e := range s.byAddress {
		if e.address.Port != port || e.inUse() {
			continue
		}
		for _, in := range e.instances {
			s.remove(in)
		}
	}
}

// remove drops an instance's series, and with the last instance the port.
func (s *endpointSet) remove(in *instance) {
	e := in.endpoint
	if e.instances[in.identity] != in {
		return
	}
	delete(e.instances, in.identity)
	if len(e.instances) == 0 {
		_ = e.server.Close()
		_ = e.listener.Close() // the server knows it only once Serve runs
		delete(s.byAddress, e.address.String())
	}
}

// resolve gives every spelling of an address the same form.
func resolve(listen string) (*net.TCPAddr, error) {
	const takes = "it takes a host and a port, such as 127.0.0.1:2021 or :2021"
	address, err := net.ResolveTCPAddr("tcp", listen)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s (%w)", takes, err)
	case address.Port == 0:
		return nil, errors.New(takes)
	case address.IP.IsUnspecified():
		address.IP = nil
	}
	return address, nil
}

func (s *endpointSet) serve(address *net.TCPAddr) (*endpoint, error) {
	listener, err := net.ListenTCP("tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("%w: choose a free port; the filter, the output and Fluent Bit's own http_server each need their own", err)
	}
	if err != nil {
		return nil, err
	}
	e := &endpoint{address: address, listener: listener, instances: map[identity]*instance{}}
	mux := http.NewServeMux()
	gather := func() ([]*dto.MetricFamily, error) { return s.registries(e).Gather() }
	mux.Handle("GET /metrics", promhttp.HandlerFor(prometheus.GathererFunc(gather), promhttp.HandlerOpts{MaxRequestsInFlight: 4}))
	e.server = &http.Server{
		Handler:        mux,
		ReadTimeout:    10 * time.Second,
		WriteTimeout:   30 * time.Second,
		IdleTimeout:    90 * time.Second,
		MaxHeaderBytes: 16 << 10,
	}
	// Every connection is a file descriptor that Fluent Bit's inputs may need.
	const maxConnections = 32
	go func() { _ = e.server.Serve(netutil.LimitListener(listener, maxConnections)) }() // ends at Close
	return e, nil
}

// registries are merged at each scrape: one registry would refuse instances
// of which only some have a node.
func (s *endpointSet) registries(e *endpoint) (all prometheus.Gatherers) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, in := range e.instances {
		all = append(all, in.registry)
	}
	return all
}

func (e *endpoint) add(id identity) *instance {
	labels := prometheus.Labels{"plugin": id.plugin, "name": id.name}
	for name, value := range map[string]string{"node": id.node, "cluster": id.cluster} {
		if value != "" {
			labels[name] = value
		}
	}
	in := &instance{
		identity: id, endpoint: e, registry: prometheus.NewRegistry(),
		health: newHealthCollector(labels), traffic: newTraffic(labels),
	}
	in.gauges.constant = prometheus.Labels{"plugin": id.plugin, "name": id.name}
	in.gauges.current.Store(new([]Gauge))
	in.registry.MustRegister(append(in.traffic.collectors, in.health, &in.gauges)...)
	e.instances[id] = in
	return in
}

func (e *endpoint) inUse() bool {
	for _, in := range e.instances {
		if in.users > 0 {
			return true
		}
	}
	return false
}
