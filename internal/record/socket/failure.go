package socket

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// kind is a symbol of the protocol's ErrorKind. Only uncertain can follow an append.
type kind string

const (
	busy         kind = "BUSY"
	slow         kind = "SLOW"
	tooLarge     kind = "TOO_LARGE"
	invalid      kind = "INVALID"
	incompatible kind = "INCOMPATIBLE"
	uncertain    kind = "UNCERTAIN"
)

func (k kind) status() int {
	switch k {
	case busy:
		return http.StatusServiceUnavailable
	case slow:
		return http.StatusRequestTimeout
	case tooLarge:
		return http.StatusRequestEntityTooLarge
	case invalid, incompatible:
		return http.StatusBadRequest
	default:
		return http.StatusInternalServerError
	}
}

// failure is the protocol's AppendError. Its message may quote the request, and nothing of the host's.
type failure struct {
	Kind    kind   `avro:"kind" json:"kind"`
	Message string `avro:"message" json:"message"`
}

func (f *failure) Error() string { return f.Message }

func (k kind) errorf(format string, arguments ...any) error {
	return &failure{Kind: k, Message: fmt.Sprintf(format, arguments...)}
}

// failureOf returns what a client is told. An error with no kind is a decoder's.
func failureOf(err error) failure {
	told := failure{Kind: invalid, Message: strings.ToValidUTF8(fmt.Sprintf("%.1000s", err), "\uFFFD")}
	if f, ok := errors.AsType[*failure](err); ok {
		told.Kind = f.Kind
	}
	return told
}

var (
	errRequestTooLarge = tooLarge.errorf("the request is over %d MiB; send smaller batches", maxRequestBytes>>20)
	errTooManyItems    = tooLarge.errorf("more than %d items; send smaller batches", maxItems)
	errTooManyValues   = tooLarge.errorf("the request has more than %d values; send smaller batches", maxValues)
	errCrowded         = busy.errorf("too many calls are waiting, or the flusher is stopping; nothing was appended, so try again")
)
