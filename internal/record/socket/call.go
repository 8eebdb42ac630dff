package socket

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"github.com/twmb/avro"
)

// What the specification puts before a call's parameters, and before its result.
var (
	requestHead = lazySchema(`{"type": "record", "name": "RequestHead", "fields": [
		{"name": "clientHash", "type": {"type": "fixed", "name": "MD5", "size": 16}},
		{"name": "clientProtocol", "type": ["null", "string"]},
		{"name": "serverHash", "type": "MD5"},
		{"name": "handshakeMeta", "type": ["null", {"type": "map", "values": "bytes"}]}]}`)
	callHead = lazySchema(`{"type": "record", "name": "CallHead", "fields": [
		{"name": "meta", "type": {"type": "map", "values": "bytes"}},
		{"name": "message", "type": "string"}]}`)
	responseHead = lazySchema(`{"type": "record", "name": "ResponseHead", "fields": [
		{"name": "match", "type": {"type": "enum", "name": "HandshakeMatch", "symbols": ["BOTH", "CLIENT", "NONE"]}},
		{"name": "serverProtocol", "type": ["null", "string"]},
		{"name": "serverHash", "type": ["null", {"type": "fixed", "name": "MD5", "size": 16}]},
		{"name": "handshakeMeta", "type": ["null", {"type": "map", "values": "bytes"}]},
		{"name": "meta", "type": {"type": "map", "values": "bytes"}},
		{"name": "failed", "type": "boolean"}]}`)
)

// The result of an append, and the union of its errors.
var (
	resultSchema = lazySchema(`{"type": "array", "items": "long"}`)
	errorsSchema = lazySchema(`["string", {"type": "error", "name": "AppendError", "fields": [
		{"name": "kind", "type": {"type": "enum", "name": "ErrorKind", "symbols": ["BUSY", "SLOW", "TOO_LARGE", "INVALID", "INCOMPATIBLE", "UNCERTAIN"]}},
		{"name": "message", "type": "string"}]}]`)
)

// handshake has no field for metadata, which is then skipped and takes no memory.
type handshake struct {
	ClientHash     hash    `avro:"clientHash"`
	ClientProtocol *string `avro:"clientProtocol"`
	ServerHash     hash    `avro:"serverHash"`
}

type response struct {
	Match          string             `avro:"match"`
	ServerProtocol *string            `avro:"serverProtocol"`
	ServerHash     *hash              `avro:"serverHash"`
	HandshakeMeta  *map[string][]byte `avro:"handshakeMeta"`
	Meta           map[string][]byte  `avro:"meta"`
	Failed         bool               `avro:"failed"`
}

// answerAvro gives every request an Avro response, even one that it cannot read:
// Python's client heeds no status, and never returns from a body that is not framed.
func (s *server) answerAvro(ctx context.Context, r request) reply {
	// As a frame's length, that would be gigabytes. It is looked at first, since unframe overwrites the body.
	isJSON := len(r.body) > 0 && (r.body[0] == '{' || r.body[0] == '[')
	message, err := unframe(r.body)
	err = cmp.Or(r.unread, err)
	var shake handshake
	call, shakeErr := requestHead().Decode(message, &shake, avro.AliasInput(), avro.SkipUnknown())
	if shakeErr != nil && isJSON {
		return wrongPath(http.StatusBadRequest)
	} else if shakeErr != nil {
		err = cmp.Or(err, fmt.Errorf("the handshake: %w", shakeErr))
		out := response{Match: "CLIENT"}.failure(err)
		out.status = failureOf(err).Kind.status()
		return out
	}
	answer := response{Match: "BOTH"}
	if shake.ServerHash != serverHash() {
		answer.Match = "CLIENT"
	}
	if err != nil {
		return answer.failure(err)
	}
	// A protocol that Reel cannot read still counts as known. After NONE, a client could only send it again.
	caller := s.clients.find(shake)
	if caller == nil {
		return response{Match: "NONE"}.with(nil, nil)
	}
	return s.answerCall(ctx, answer, caller, call)
}

func (s *server) answerCall(ctx context.Context, answer response, caller *client, call []byte) reply {
	var head struct {
		Message string `avro:"message"`
	}
	parameters, err := callHead().Decode(call, &head, avro.AliasInput(), avro.SkipUnknown())
	switch {
	case err != nil:
		return answer.failure(fmt.Errorf("the call's metadata or name: %w", err))
	case head.Message == "": // a ping
		return answer.with(nil, nil)
	case head.Message != "append":
		// Such a message declares errors of its own, and a string is the one that all have.
		answer.Failed = true
		return answer.with(errorsSchema(), fmt.Sprintf("there is no message %.100q; the only one is append", head.Message))
	}
	seqs, err := s.append(ctx, func() (batch, error) { return caller.decode(parameters) })
	if err != nil {
		return answer.failure(err)
	}
	answer.Meta = map[string][]byte{"log": []byte(s.ID)}
	return answer.with(resultSchema(), seqs)
}

func (r response) failure(err error) reply {
	r.Failed = true
	return r.with(errorsSchema(), failureOf(err))
}

// with returns the response followed by value, unless there is no schema.
func (r response) with(schema *avro.Schema, value any) reply {
	// After NONE these are optional if the client has them, but Python's client needs them even so.
	if r.Match != "BOTH" {
		r.ServerProtocol = &protocol
		r.ServerHash = new(serverHash())
	}
	message, err := responseHead().Encode(&r)
	if err == nil && schema != nil {
		message, err = schema.AppendEncode(message, value)
	}
	if err != nil {
		panic(err) // the values are this package's own, and fit their schemas
	}
	return reply{status: http.StatusOK, contentType: "avro/binary", body: frame(message)}
}
