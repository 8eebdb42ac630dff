package session

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/reel/reel/codec/transcript"
)

// Request is what one call of the API used.
type Request struct {
	Key string
	// Time is zero if the record has none.
	Time   time.Time
	Model  string
	Tokens transcript.Tokens
}

// ContextTokens returns the size of the request, cached parts included.
func (r *Request) ContextTokens() int64 {
	return r.Tokens.Input + r.Tokens.CacheRead + r.Tokens.CacheWrite
}

func (b *builder) addUsage(e *transcript.Entry) {
	model := strings.Clone(e.Model)
	if model != "" && !slices.Contains(b.Models, model) {
		b.Models = append(b.Models, model)
	}
	if e.Kind == transcript.Settings {
		b.model = cmp.Or(model, b.model)
		return
	}
	b.addRequest(&Request{Key: strings.Clone(e.Key), Time: e.Time, Model: cmp.Or(model, b.model), Tokens: e.Tokens})
}

// addRequest keeps the greatest figures, since those of a message only grow from record to record.
func (b *builder) addRequest(request *Request) {
	known := b.requests[request.Key]
	if known == nil {
		b.requests[request.Key] = request
		b.Requests = append(b.Requests, request)
		return
	}
	known.Tokens = transcript.Tokens{
		Input:      max(known.Tokens.Input, request.Tokens.Input),
		Output:     max(known.Tokens.Output, request.Tokens.Output),
		CacheRead:  max(known.Tokens.CacheRead, request.Tokens.CacheRead),
		CacheWrite: max(known.Tokens.CacheWrite, request.Tokens.CacheWrite),
	}
}
