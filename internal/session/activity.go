package session

import (
	"cmp"
	"errors"
	"fmt"
	"iter"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/internal/store"
)

// Entries returns what an event tells. Each entry has a time, and a CallID only
// if the agent's hooks and its transcript both have that id.
func Entries(e *codec.Event) iter.Seq[transcript.Entry] {
	return func(yield func(transcript.Entry) bool) {
		entries := func(func(transcript.Entry) bool) {}
		if e.Scope == codec.ScopeHook {
			entries = hookEntries(e)
		} else if e.Scope == codec.ScopeTranscript && e.Name != string(transcript.SidecarFile) {
			entries = transcript.Entries(e.Payload)
		}
		for entry := range entries {
			entry.Time = cmp.Or(entry.Time, e.Time)
			if entry.CallID != "" && (e.Handle == "gemini" || e.Handle == "cursor") {
				// A message that is written again has its entries in other places, so the id still names these.
				entry.Record = entry.CallID
				entry.Index = 0
				entry.CallID = ""
			}
			if !yield(entry) {
				return
			}
		}
	}
}

func hookEntries(e *codec.Event) iter.Seq[transcript.Entry] {
	return func(yield func(transcript.Entry) bool) {
		for i, entry := range transcript.HookEntries(e.Name, e.Payload) {
			entry.Record = fmt.Sprint(e.Time.UnixMicro(), e.Seq)
			entry.Index = i
			tells := entry.Text != "" || entry.Tool != "" || entry.Kind == transcript.Result || entry.Kind == transcript.Boundary
			if tells && !yield(entry) {
				return
			}
		}
	}
}

// EachHook passes visit the hook events of a session, each valid until the next. It passes over lost frames.
func EachHook(view *store.View, session string, visit func(*codec.Event)) error {
	for _, log := range view.Logs {
		for e, err := range log.Events(archive.Filter{Session: session}) {
			if _, lost := errors.AsType[*archive.LostError](err); err != nil && !lost {
				return err
			} else if e.Scope == codec.ScopeHook {
				visit(&e)
			}
		}
	}
	return nil
}
