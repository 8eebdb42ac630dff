package render

import (
	"bufio"
	"bytes"
	"time"
	"unicode/utf8"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/internal/store"
	"github.com/reel/reel/internal/term"
)

// Format writes one event of a log.
type Format func(w *bufio.Writer, log *store.Log, e *codec.Event) error

// Raw writes the payload, and a newline if it lacks one.
func Raw(w *bufio.Writer, _ *store.Log, e *codec.Event) error {
	_, err := w.Write(e.Payload)
	// An empty transcript frame only marks a move or a cut, and is no line of the file.
	if !bytes.HasSuffix(e.Payload, []byte("\n")) && (len(e.Payload) > 0 || e.Scope != codec.ScopeTranscript) {
		return w.WriteByte('\n')
	}
	return err
}

type object struct {
	Log            string            `json:"log"`
	Seq            uint64            `json:"seq"`
	Time           time.Time         `json:"ts"`
	Scope          string            `json:"scope"`
	Name           string            `json:"event"`
	CorrelationID  string            `json:"correlation_id"`
	Handle         string            `json:"handle"`
	ActorKind      string            `json:"actor_kind"`
	DunbarLayer    int32             `json:"dunbar_layer"`
	AlarmImmediate bool              `json:"alarm_immediate"`
	Detail         map[string]string `json:"detail"`
	Payload        string            `json:"payload"`
	PayloadBase64  []byte            `json:"payload_base64,omitempty"`
}

// JSON writes an object on a line. A payload that is not UTF-8 is given twice:
// as text with U+FFFD for the bad bytes, and exactly, in payload_base64.
func JSON(w *bufio.Writer, log *store.Log, e *codec.Event) error {
	o := object{
		Log: log.ID, Seq: e.Seq, Time: e.Time.UTC(), Scope: e.Scope, Name: e.Name, CorrelationID: e.CorrelationID, Handle: e.Handle,
		ActorKind: e.ActorKind, DunbarLayer: e.DunbarLayer, AlarmImmediate: e.AlarmImmediate, Detail: e.Detail, Payload: string(e.Payload),
	}
	if o.Detail == nil {
		o.Detail = map[string]string{}
	}
	if !utf8.Valid(e.Payload) {
		o.PayloadBase64 = e.Payload
	}
	return term.WriteJSON(w, o)
}
