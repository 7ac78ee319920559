// What the body of an answer says.

package otlp

import (
	"slices"
	"strings"

	"klogstitch.example/klogstitch/internal/sink/network"
)

func partialSuccess(answer []byte) (rejected uint64, why string) {
	_, partial := findField(answer, answerPartialSuccess)
	rejected, _ = findField(partial, partialRejected)
	_, message := findField(partial, partialMessage)
	return rejected, string(message)
}

// rpcStatus is how an OTLP server explains an error. It is empty for a proxy's answer.
type rpcStatus struct {
	code    uint64 // gRPC's
	message string
}

// takeStatus leaves only the status's message as the answer's body, to be quoted.
func takeStatus(answer *network.Answer) rpcStatus {
	code, _ := findField(answer.Body, rpcStatusCode)
	_, message := findField(answer.Body, rpcStatusMessage)
	if len(message) > 0 {
		answer.Body = message
	}
	return rpcStatus{code, string(message)}
}

// finalCodes are InvalidArgument, FailedPrecondition and Internal, which OTLP
// does not retry. Unknown tells nothing: before 0.98, the Collector answered
// an overload with a 500 too, and with that code or Unavailable.
var finalCodes = []uint64{3, 9, 13}

// isPermanent also goes by the words of the Collector's consumererror.NewPermanent.
func (s rpcStatus) isPermanent() bool {
	return slices.Contains(finalCodes, s.code) || strings.Contains(s.message, "Permanent error: ")
}

// tooLargeErrors are what the Collector says in place of a 413.
var tooLargeErrors = []string{
	"http: request body too large",        // a 400, at its max_request_body_size
	"responded with HTTP Status Code 413", // a 500, from its HTTP exporter
	" larger than max ",                   // a 429, from its gRPC exporter
}

func (s rpcStatus) isTooLarge() bool {
	return slices.ContainsFunc(tooLargeErrors, func(text string) bool { return strings.Contains(s.message, text) })
}
