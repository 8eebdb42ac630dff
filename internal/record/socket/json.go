package socket

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/reel/reel/codec"
)

func (s *server) answerJSON(ctx context.Context, r request) reply {
	var seqs []int64
	sync, err := syncOf(r.query)
	err = cmp.Or(r.unread, err)
	if err == nil {
		seqs, err = s.append(ctx, func() (batch, error) {
			events, err := decodeJSON(r.body)
			return batch{events: events, sync: sync}, err
		})
	}
	if err != nil {
		return jsonReply(failureOf(err).Kind.status(), failureOf(err))
	}
	return jsonReply(http.StatusOK, map[string]any{"log": s.ID, "seqs": seqs})
}

func wrongPath(status int) reply {
	return jsonReply(status, failure{Kind: invalid, Message: "send JSON to POST /events, and Avro RPC to POST /"})
}

func jsonReply(status int, result any) reply {
	body, _ := json.Marshal(result) // strings and numbers cannot fail
	return reply{status: status, contentType: "application/json", body: append(body, '\n')}
}

// syncOf is strict, since a misspelled parameter would quietly give up the sync.
func syncOf(rawQuery string) (sync bool, err error) {
	query, err := url.ParseQuery(rawQuery)
	if err == nil && query.Has("sync") {
		sync, err = strconv.ParseBool(cmp.Or(query.Get("sync"), "true"))
	}
	query.Del("sync")
	if err != nil || len(query) > 0 {
		return false, invalid.errorf("the only parameter is sync=true or sync=false")
	}
	return sync, nil
}

// jsonReader takes a token at a time, so that it stops at a limit before the memory is spent.
type jsonReader struct {
	*json.Decoder
	events []codec.Event
	values int
}

// decodeJSON reads any number of events and arrays of events.
func decodeJSON(body []byte) ([]codec.Event, error) {
	// Files that were joined may each have had a byte order mark.
	body = bytes.TrimPrefix(body, []byte("\uFEFF"))
	if bytes.Contains(body, []byte("\n\uFEFF")) {
		body = bytes.ReplaceAll(body, []byte("\n\uFEFF"), []byte("\n"))
	}
	if err := checkText(body); err != nil {
		return nil, err
	}
	if len(bytes.TrimSpace(body)) == 0 {
		return nil, invalid.errorf(`the body is empty; send an event such as {"event": "Deployed"}`)
	}
	r := jsonReader{Decoder: json.NewDecoder(bytes.NewReader(body))}
	for r.UseNumber(); ; {
		token, err := r.token()
		switch {
		case errors.Is(err, io.EOF):
			return r.events, nil
		case err == nil && token == json.Delim('['):
			err = r.each(r.event)
		case err == nil:
			err = r.event(token)
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			err = errors.New("the JSON is cut short")
		}
		if err != nil {
			return nil, fmt.Errorf("event %d, on line %d: %w", len(r.events)+1, lineAt(body, int(r.InputOffset())), err)
		}
	}
}

func (r *jsonReader) token() (json.Token, error) {
	r.values++
	if r.values > maxValues {
		return nil, errTooManyValues
	}
	return r.Token()
}

// each passes visit the first token of each item or key, up to the end of the open array or object.
func (r *jsonReader) each(visit func(json.Token) error) error {
	for {
		token, err := r.token()
		if err != nil || token == json.Delim(']') || token == json.Delim('}') {
			return err
		}
		if err := visit(token); err != nil {
			return err
		}
	}
}

// jsonEvent is an event as "reel replay --json" prints it.
type jsonEvent struct {
	codec.Event
	log, text string
	exact     []byte
	fields    []string
}

func (r *jsonReader) event(first json.Token) error {
	if first != json.Delim('{') {
		return errors.New("an event must be an object")
	}
	if len(r.events) == maxItems {
		return errTooManyItems
	}
	var e jsonEvent
	if err := r.each(func(key json.Token) error { return r.field(&e, fmt.Sprint(key)) }); err != nil {
		return err
	}
	e.Payload = e.exact
	if e.exact == nil {
		e.Payload = []byte(e.text)
	}
	// Reel's notes on a replayed event are about its place in that other log.
	e.Seq = 0
	if e.log != "" {
		maps.DeleteFunc(e.Detail, func(key, _ string) bool { return strings.HasPrefix(key, codec.ReservedPrefix) })
	}
	r.events = append(r.events, e.Event)
	return nil
}

func (r *jsonReader) field(e *jsonEvent, name string) error {
	if slices.Contains(e.fields, name) {
		return fmt.Errorf("%s is given twice", name)
	}
	e.fields = append(e.fields, name)
	var target any
	want := "a string"
	switch name {
	case "detail":
		return r.detail(e)
	case "log":
		target = &e.log
	case "seq":
		target = &e.Seq
		want = "a whole number"
	case "ts":
		target = &e.Time
		want = `a time such as "2026-03-01T09:30:00Z"`
	case "scope":
		target = &e.Scope
	case "event":
		target = &e.Name
	case "correlation_id":
		target = &e.CorrelationID
	case "handle":
		target = &e.Handle
	case "actor_kind":
		target = &e.ActorKind
	case "dunbar_layer":
		target = &e.DunbarLayer
		want = "a whole number of 32 bits"
	case "alarm_immediate":
		target = &e.AlarmImmediate
		want = "true or false"
	case "payload":
		target = &e.text
		want = "a string; for JSON, give its text, as jq's tojson does"
	case "payload_base64":
		target = &e.exact
		want = "a string in base64"
	default:
		return fmt.Errorf(`there is no field %.100q; "reel schema" lists the fields, and anything else goes in detail`, name)
	}
	if mistyped, err := r.value(target); !mistyped {
		return err
	}
	return fmt.Errorf("%s must be %s", name, want)
}

func (r *jsonReader) detail(e *jsonEvent) error {
	token, err := r.token()
	if err != nil || token == nil {
		return err
	}
	if token != json.Delim('{') {
		return errors.New("detail must be an object of strings")
	}
	e.Detail = map[string]string{}
	return r.each(func(key json.Token) error {
		var value string
		mistyped, err := r.value(&value)
		e.Detail[fmt.Sprint(key)] = value
		if mistyped {
			return fmt.Errorf("detail %.100q must be a string", key)
		}
		return err
	})
}

// value reads a scalar, and tells one of the wrong type from JSON that is broken. Null changes nothing.
func (r *jsonReader) value(target any) (mistyped bool, err error) {
	s := scalar{target: target}
	err = r.Decode(&s)
	return s.mistyped, err
}

type scalar struct {
	target   any
	mistyped bool
}

func (s *scalar) UnmarshalJSON(text []byte) error {
	s.mistyped = text[0] == '[' || json.Unmarshal(text, s.target) != nil // an array of numbers would pass for bytes
	return nil
}
