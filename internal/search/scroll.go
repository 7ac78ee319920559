// The pages of one search, and what they lack.

package search

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	jsoniter "github.com/json-iterator/go"

	"klogstitch.example/klogstitch/internal/cloudlog"
	"klogstitch.example/klogstitch/internal/sink/network"
)

const (
	// keepAlive is how long the back end waits for the request of the next page.
	keepAlive = "5m"
	// clearTimeout is short, since the back end drops the scroll by itself in the end.
	clearTimeout = 2 * time.Second
)

// Scroll reads as the answers' JSON, one after another, and holds one at a time.
// It ends early at a page that fails, and Close tells of that.
type Scroll struct {
	ctx    context.Context
	client *network.Client
	index  string
	query  Query

	id          string
	unread      []byte
	pages, hits int
	matches     int // 0 unless the back end counted them all
	done        bool

	pageErr, shardErr, timeoutErr error
}

// page is what an answer says beside its records.
type page struct {
	ID       string `json:"_scroll_id"`
	TimedOut bool   `json:"timed_out"`
	Shards   struct {
		Total, Failed int
		Successful    *int
		Failures      []struct{ Reason struct{ Type, Reason string } }
	} `json:"_shards"`
	Hits *struct {
		Total struct {
			Value    int
			Relation string
		}
		Hits []struct{}
	}
}

// Open checks the settings. The first Read starts the search.
func (c *Config) Open(ctx context.Context, query Query) (*Scroll, error) {
	client, err := c.http.Client("application/json", c.timeout)
	if err != nil {
		return nil, err
	}
	return &Scroll{ctx: ctx, client: client, index: c.Index(), query: query}, nil
}

func (s *Scroll) Read(buf []byte) (int, error) {
	for len(s.unread) == 0 {
		if s.done {
			return 0, io.EOF
		}
		if err := s.nextPage(); err != nil {
			s.done, s.pageErr = true, fmt.Errorf("%w on page %d: %w", cloudlog.ErrSearchFailed, s.pages, err)
		}
	}
	n := copy(buf, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

// nextPage never asks twice: the back end may have moved on though its answer was lost.
func (s *Scroll) nextPage() error {
	path, parameters, body := "/_search/scroll", "", object{"scroll": keepAlive, "scroll_id": s.id}
	if s.pages++; s.pages == 1 {
		path, parameters, body = "/"+s.index+"/_search", "allow_no_indices=false&scroll="+keepAlive, s.query.body()
	}
	answer := s.request(s.ctx, http.MethodPost, path, parameters, body)
	if !answer.OK() {
		return answer.Err()
	}
	var p page
	if jsoniter.Unmarshal(answer.Body, &p) != nil || p.Hits == nil {
		return fmt.Errorf("the answer is cut off, over 64 MiB, or not a search's: %s", answer.Quote(string(answer.Body)))
	}
	if s.pages == 1 && p.Hits.Total.Relation == "eq" {
		s.matches = p.Hits.Total.Value
	}
	s.noteGaps(&p, &answer)
	s.unread, s.id = answer.Body, p.ID
	s.hits += len(p.Hits.Hits)
	s.done = len(p.Hits.Hits) == 0 || s.matches > 0 && s.hits >= s.matches
	if !s.done && s.id == "" {
		return errors.New("the answer has no _scroll_id, which the next page needs")
	}
	return nil
}

func (s *Scroll) noteGaps(p *page, answer *network.Answer) {
	failed := p.Shards.Failed
	if p.Shards.Successful != nil { // some versions count a shard that has no node as neither
		failed = max(failed, p.Shards.Total-*p.Shards.Successful)
	}
	if failed > 0 && s.shardErr == nil {
		s.shardErr = fmt.Errorf("%w in part: %d of %d shards failed", cloudlog.ErrSearchFailed, failed, p.Shards.Total)
		if len(p.Shards.Failures) > 0 {
			cause := p.Shards.Failures[0].Reason
			s.shardErr = fmt.Errorf("%w: %s", s.shardErr, answer.Quote(cause.Type+": "+cause.Reason))
		}
	}
	if p.TimedOut {
		s.timeoutErr = fmt.Errorf("%w in part: it timed out", cloudlog.ErrSearchFailed)
	}
}

func (s *Scroll) request(ctx context.Context, method, path, parameters string, body object) network.Answer {
	text, _ := json.Marshal(body) // strings and numbers always encode
	return s.client.Do(ctx, method, strings.TrimSuffix(s.client.Path(), "/_bulk")+path, parameters, [][]byte{text})
}

// Close frees the scroll, and returns why records are missing, or that there were none.
func (s *Scroll) Close() error {
	if s.id != "" {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(s.ctx), clearTimeout)
		defer cancel()
		s.request(ctx, http.MethodDelete, "/_search/scroll", "", object{"scroll_id": []string{s.id}})
	}
	var short error
	if s.hits < s.matches {
		short = fmt.Errorf("%w in part: it gave %d of its %d hits", cloudlog.ErrSearchFailed, s.hits, s.matches)
	}
	err := errors.Join(s.pageErr, s.shardErr, s.timeoutErr, short, s.client.Close())
	if err == nil && s.hits == 0 {
		return errors.New("found no record of klogstitch: check --index, --since, --until and --cluster")
	}
	return err
}
