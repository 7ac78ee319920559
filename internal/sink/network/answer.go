// What an HTTP answer means for the records of its request.

package network

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"klogstitch.example/klogstitch/internal/sink"
)

const (
	maxQuoteBytes = 400
	// maxRetryAfter keeps one wrong header from stopping delivery for a day.
	maxRetryAfter = 5 * time.Minute
)

// unsupportedPath is VictoriaLogs' 400 where others have a 404.
const unsupportedPath = "unsupported path requested"

// configErrors lists what servers say in a 400 that is about our settings, not
// about the records.
var configErrors = []string{
	"HTTP request to an HTTPS server",     // Go
	"HTTP request was sent to HTTPS port", // nginx
	unsupportedPath,
}

// Answer is the outcome of a request, which may be that no answer came.
type Answer struct {
	Status int
	Body   []byte

	from   string
	header http.Header
	err    error
	hidden secrets
}

// OK reports whether the back end took the request. A web page is a proxy's
// login form, and other 2xx codes mean other things: Loki blocks a tenant with 260.
func (a *Answer) OK() bool {
	return a.err == nil && !a.isWebPage() &&
		slices.Contains([]int{http.StatusOK, http.StatusCreated, http.StatusAccepted, http.StatusNoContent}, a.Status)
}

// BadRecords reports whether the back end found fault with the records
// themselves, so that sending them again cannot help.
func (a *Answer) BadRecords() bool {
	return a.err == nil && !a.isWebPage() &&
		(a.Status == http.StatusBadRequest || a.Status == http.StatusUnprocessableEntity) &&
		!slices.ContainsFunc(configErrors, func(text string) bool { return bytes.Contains(a.Body, []byte(text)) })
}

// NoSuchPath reports whether the server does not know the request's URL.
func (a *Answer) NoSuchPath() bool {
	return a.Status == http.StatusNotFound || bytes.Contains(a.Body, []byte(unsupportedPath))
}

func (a *Answer) isWebPage() bool {
	return len(a.Body) > 0 && strings.HasPrefix(a.header.Get("Content-Type"), "text/html")
}

// Err describes an answer that is not OK.
func (a *Answer) Err() error {
	if a.err != nil {
		return fmt.Errorf("%s: %w", a.from, a.err)
	}
	err := fmt.Errorf("%s answered %s", a.from, strings.TrimSpace(fmt.Sprint(a.Status, " ", http.StatusText(a.Status))))
	if a.Status == http.StatusRequestEntityTooLarge {
		err = fmt.Errorf("%w: %w", err, sink.ErrTooLarge)
	}
	if said := a.Quote(string(a.Body)); said != "" {
		err = fmt.Errorf("%w: %s", err, said)
	}
	return err
}

// Quote makes a part of the answer fit for a log: one short line without secrets.
func (a *Answer) Quote(text string) string {
	if text = a.hidden.redact(text); len(text) > maxQuoteBytes {
		text = text[:maxQuoteBytes] + "…"
	}
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool {
		return r == ' ' || r == unicode.ReplacementChar || !unicode.IsPrint(r)
	}), " ")
}

// RetryAll is the result for count items, none of which can be taken as delivered.
func (a *Answer) RetryAll(count int) sink.Result {
	result := sink.RetryAll(count, a.Err())
	result.RetryAfter = a.RetryAfter()
	return result
}

// RetryAfter returns how long the Retry-After header asks us to wait.
func (a *Answer) RetryAfter() time.Duration {
	text := a.header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil {
		return min(time.Duration(seconds)*time.Second, maxRetryAfter)
	}
	if date, err := http.ParseTime(text); err == nil {
		return max(0, min(time.Until(date), maxRetryAfter))
	}
	return 0
}
