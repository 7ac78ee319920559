// The HTTP client of the elasticsearch, loki and otlp sinks.

package network

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"klogstitch.example/klogstitch/internal/options"
	"klogstitch.example/klogstitch/internal/sink"
	"klogstitch.example/klogstitch/internal/version"
)

// maxAnswerBytes leaves room for a bulk answer that explains every item.
const maxAnswerBytes = 64 << 20

// HTTPConfig is the settings of every sink that speaks HTTP.
type HTTPConfig struct {
	Config
	forceTLS    bool
	credentials credentials
}

// Options lists the options that fill c.
func (c *HTTPConfig) Options() []options.Option {
	force := options.Option{Name: "tls_force", Default: "off", Value: options.Bool(&c.forceTLS), Help: "Use TLS even if the endpoint says http://"}
	return append(append(c.Config.Options(), force), c.credentials.options()...)
}

// APIKeyOptions lists the options of Elasticsearch's own way to authenticate.
func (c *HTTPConfig) APIKeyOptions() []options.Option {
	return c.credentials.apiKey.options("api_key", "An Elasticsearch API key, encoded or as ID:KEY")
}

// Client posts to one server. It is safe for concurrent use.
type Client struct {
	sink.Limits
	// Header goes with every request. Fill it before the first.
	Header http.Header

	endpoint    url.URL // without credentials
	compressed  bool
	credentials *credentials
	transport   *http.Transport
}

// Client checks the settings and returns a client for bodies of the given type.
func (c *HTTPConfig) Client(contentType string, timeout time.Duration) (*Client, error) {
	endpoint, err := parseURL(c.Endpoint)
	if err != nil {
		return nil, err
	}
	if c.forceTLS {
		endpoint.Scheme = "https"
	}
	tlsConfig, err := c.TLS(endpoint.Scheme == "https")
	if err != nil {
		return nil, err
	}
	credentials := c.credentials
	if err := credentials.fromURL(endpoint.User); err != nil {
		return nil, err
	}
	if _, _, err := credentials.header(); err != nil {
		return nil, err
	}
	endpoint.User = nil
	client := &Client{
		Limits:   c.Limits(timeout),
		Header:   http.Header{"Content-Type": {contentType}, "User-Agent": {"klogstitch/" + version.Version}},
		endpoint: *endpoint, compressed: c.Compressed(), credentials: &credentials,
		// HTTP/1.1 only: a request that times out takes its dead connection with it.
		transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DialContext:         (&net.Dialer{Timeout: timeout}).DialContext,
			TLSClientConfig:     tlsConfig,
			TLSHandshakeTimeout: timeout,
			MaxIdleConnsPerHost: 16,
			IdleConnTimeout:     30 * time.Second, // less than servers and load balancers commonly wait
		},
	}
	if client.compressed {
		client.Header.Set("Content-Encoding", "gzip")
	}
	return client, nil
}

// parseURL never quotes the text, as net/url's errors do.
func parseURL(text string) (*url.URL, error) {
	const takes = "it takes an http:// or https:// URL, with any special character of a password percent-encoded"
	if text == "" {
		return nil, errors.New("option endpoint is missing: it takes the back end's http:// or https:// URL")
	}
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" ||
		u.Port() != "" && !ValidPort(u.Port()) ||
		// A password with a / or ? in it would pass for host and path, and be logged.
		strings.Contains(u.EscapedPath()+u.RawQuery+u.Fragment, "@") {
		return nil, errors.New("option endpoint has a wrong value: " + takes)
	}
	u.Path, u.RawPath = strings.TrimRight(u.Path, "/"), ""
	return u, nil
}

// Path returns the endpoint's path, without a final slash.
func (c *Client) Path() string { return c.endpoint.Path }

// Post sends the parts of body to a path of the endpoint, with query added to its own. It
// follows no redirect: that would turn the POST into a GET, whose 200 would pass for delivery.
func (c *Client) Post(ctx context.Context, path, query string, body [][]byte) Answer {
	return c.Do(ctx, http.MethodPost, path, query, body)
}

// Do is Post with any method.
func (c *Client) Do(ctx context.Context, method, path, query string, body [][]byte) Answer {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	target := c.endpoint
	target.Path, target.RawQuery = path, strings.Trim(target.RawQuery+"&"+query, "&")
	answer := Answer{from: target.Scheme + "://" + target.Host + path} // the query may hold a token
	answer.err = c.exchange(ctx, method, target.String(), body, &answer)
	if errors.Is(answer.err, context.DeadlineExceeded) {
		answer.err = fmt.Errorf("no answer in time (option timeout is %v): %w", c.Timeout, answer.err)
	}
	return answer
}

func (c *Client) exchange(ctx context.Context, method, target string, body [][]byte, answer *Answer) error {
	header, hidden, err := c.credentials.header()
	if err != nil {
		return err
	}
	answer.hidden = append(hidden, querySecrets(c.endpoint.RawQuery)...)
	request, err := http.NewRequestWithContext(ctx, method, target, bytes.NewReader(Join(body, c.compressed)))
	if err != nil {
		return errors.New("the endpoint does not make a valid request") // err quotes the URL
	}
	request.Header, request.Host = c.Header.Clone(), header.Get("Host")
	maps.Copy(request.Header, header)
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer.Status, answer.header = response.StatusCode, response.Header
	answer.Body, err = io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes))
	return err
}

// Close ends the idle connections.
func (c *Client) Close() error {
	c.transport.CloseIdleConnections()
	return nil
}
