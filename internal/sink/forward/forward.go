// Package forward is the sink for the Forward protocol of Fluent Bit and Fluentd.
// It sends PackedForward messages and waits for the acknowledgement of each.
package forward

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/tinylib/msgp/msgp"

	"klogstitch.example/klogstitch/internal/options"
	"klogstitch.example/klogstitch/internal/sink"
	"klogstitch.example/klogstitch/internal/sink/network"
)

// Config is the settings of the sink.
type Config struct {
	network network.Config
	tag     string
}

// Options implements sink.Config.
func (c *Config) Options() []options.Option {
	return append(c.network.Options(), options.Option{
		Name: "tag", Value: options.Text(&c.tag), Help: "The tag to send in place of each record's own",
	})
}

// Open implements sink.Config.
func (c *Config) Open(timeout time.Duration) (sink.Sink, error) {
	address, secure := strings.CutPrefix(strings.TrimSuffix(c.network.Endpoint, "/"), "tls://")
	address = strings.TrimPrefix(address, "tcp://")
	host, port, err := net.SplitHostPort(address)
	if err != nil || host == "" || strings.ContainsAny(host, "/@ ") || !network.ValidPort(port) {
		return nil, errors.New("option endpoint is missing or wrong: it takes HOST:PORT or tls://HOST:PORT")
	}
	tlsConfig, err := c.network.TLS(secure)
	if err != nil {
		return nil, err
	}
	s := &forwardSink{
		limits: c.network.Limits(timeout), compressed: c.network.Compressed(),
		address: address, tag: []byte(c.tag), dial: new(net.Dialer).DialContext,
	}
	if secure {
		s.dial = (&tls.Dialer{Config: tlsConfig}).DialContext
	}
	return s, nil
}

type forwardSink struct {
	limits     sink.Limits
	compressed bool
	address    string
	tag        []byte
	dial       func(ctx context.Context, network, address string) (net.Conn, error)
}

// Encode writes the tag as the item's key, then the entry: [time, record].
func (s *forwardSink) Encode(dst []byte, doc *sink.Document) []byte {
	tag := doc.Tag
	if len(s.tag) > 0 {
		tag = s.tag
	}
	dst = append(sink.AppendPart(dst, tag), "\x92\xd7\x00"...) // a pair, and the extension EventTime
	nanos := sink.UnixNano(doc.Time)
	return doc.AppendMsgpack(binary.BigEndian.AppendUint64(dst, uint64(nanos/1e9<<32|nanos%1e9)))
}

// Send uses a connection of its own. A kept one could have died unnoticed, which
// would cost the chunk one of the few retries that Fluent Bit grants.
func (s *forwardSink) Send(ctx context.Context, items [][]byte) sink.Result {
	c := connection{forwardSink: s, start: time.Now()}
	defer c.close()
	return s.limits.Send(ctx, items, c.request)
}

func (*forwardSink) Close() error { return nil }

// message returns [tag, entries, options].
func (s *forwardSink) message(group *sink.Group, chunk string) []byte {
	entries, option := network.Join(group.Members, s.compressed), map[string]any{"chunk": chunk, "size": len(group.Members)}
	if s.compressed {
		option["compressed"] = "gzip"
	}
	m, _ := msgp.AppendIntf(make([]byte, 0, len(entries)+512), []any{string(group.Key), entries, option}) // it knows these types
	return m
}

// connection is dialled by its first message.
type connection struct {
	*forwardSink
	conn  net.Conn
	start time.Time
}

func (c *connection) request(ctx context.Context, items [][]byte) (result sink.Result) {
	for i, group := range sink.GroupItems(items) {
		if result.Err == nil && i > 0 && time.Since(c.start) >= c.limits.Timeout {
			result.Err = sink.ErrOutOfTime
		}
		if result.Err == nil {
			result.Err = c.deliver(ctx, group)
		}
		if result.Err != nil {
			result.Retry = append(result.Retry, group.Indexes...)
		}
	}
	if result.Err != nil {
		slices.Sort(result.Retry)
		result.Err = fmt.Errorf("%s: %w", c.address, result.Err)
	}
	return result
}

func (c *connection) deliver(ctx context.Context, group *sink.Group) error {
	ctx, cancel := context.WithTimeout(ctx, c.limits.Timeout)
	defer cancel()
	if c.conn == nil {
		conn, err := c.dial(ctx, "tcp", c.address)
		if err != nil {
			return err
		}
		c.conn = conn
	}
	conn := c.conn
	defer context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now()) })()

	chunk := newChunkID()
	if _, err := conn.Write(c.message(group, chunk)); err != nil {
		return err
	}
	return awaitAck(conn, chunk)
}

func (c *connection) close() {
	if secure, ok := c.conn.(*tls.Conn); ok {
		// Its close_notify alert could wait five seconds on a server that has stopped reading.
		defer time.AfterFunc(100*time.Millisecond, func() { secure.NetConn().Close() }).Stop()
	}
	if c.conn != nil {
		c.conn.Close()
	}
}

// newChunkID returns 128 random bits in base64, as the protocol asks.
func newChunkID() string {
	var id [16]byte
	_, _ = rand.Read(id[:]) // never fails
	return base64.StdEncoding.EncodeToString(id[:])
}

// awaitAck reads {"ack": chunk}.
func awaitAck(conn io.Reader, chunk string) error {
	const maxAnswerBytes = 1024
	reader := msgp.NewReaderSize(io.LimitReader(conn, maxAnswerBytes), maxAnswerBytes)
	reader.SetMaxElements(maxAnswerBytes)
	reader.SetMaxStringLength(maxAnswerBytes)
	answer, err := reader.ReadIntf()
	if err != nil {
		return fmt.Errorf("no acknowledgement: %w", err)
	}
	switch answer := answer.(type) {
	case map[string]any:
		if fmt.Sprintf("%s", answer["ack"]) == chunk { // as text or as bytes
			return nil
		}
	case []any:
		if len(answer) > 0 && answer[0] == "HELO" {
			return errors.New("the server wants a shared key, which this sink cannot give: use TLS with a client certificate")
		}
	}
	return errors.New("the answer is not the acknowledgement of what was sent")
}
