package epitaph

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/flush"
)

// maxValueBytes bounds each recorded value but the text.
const maxValueBytes = 512

// Epitaph is one compaction summary. All but ID and Spool is as a session could
// write it: recorded, and not vouched for. Zero values were not given.
type Epitaph struct {
	// ID is 16 hexadecimal digits that follow from the summary's record.
	ID           string    `json:"id"`
	Session      string    `json:"session"`
	Agent        string    `json:"agent"`
	Time         time.Time `json:"time,omitzero"`
	Trigger      string    `json:"trigger,omitempty"`
	TokensBefore int64     `json:"tokens_before,omitempty"`
	TokensAfter  int64     `json:"tokens_after,omitempty"`
	// Transcript is the file that held the summary, and Spool the spool that it came through.
	Transcript string `json:"transcript"`
	Spool      string `json:"spool"`
	Text       string `json:"text,omitempty"`
}

// Source describes the log that frames come from.
type Source struct {
	Spool string
	// Before, if set, returns the bytes of a transcript that come just before a
	// frame. It is needed when a capture fell inside a compaction.
	Before func(frame *codec.Event) ([]byte, error)
}

// Find returns the summaries in the frames, repeats included.
func (s Source) Find(frames []flush.Frame) (found []Epitaph, err error) {
	for _, frame := range frames {
		e := frame.Event()
		// A sidecar is a tool's output, which may well quote a transcript.
		if e.Scope != codec.ScopeTranscript || e.Name == codec.NameSidecar {
			continue
		}
		here, unbounded := s.read(&e, e.Payload)
		if s.Before != nil && (unbounded || e.Detail["ending"] == string(transcript.Provisional) && transcript.FinishesLine(e.Payload)) {
			before, err := s.Before(&e)
			if err != nil {
				return nil, err
			}
			here, _ = s.read(&e, slices.Concat(before, e.Payload))
		}
		found = append(found, here...)
	}
	return found, nil
}

// read also reports whether a summary came with no boundary before it.
func (s Source) read(e *codec.Event, text []byte) (found []Epitaph, unbounded bool) {
	if !bytes.Contains(text, []byte(`isCompactSummary`)) && !bytes.Contains(text, []byte(`compacted"`)) {
		return nil, false
	}
	var boundary transcript.Entry
	for entry := range transcript.Entries(text) {
		switch entry.Kind {
		case transcript.Boundary:
			boundary = entry
		case transcript.Summary:
			summary := strings.Clone(strings.ToValidUTF8(entry.Text, "\ufffd"))
			c := boundary.Compaction
			sum := sha256.Sum256(fmt.Appendf(nil, "%q %s", entry.Record, summary))
			found = append(found, Epitaph{
				ID: fmt.Sprintf("%x", sum[:8]), Session: clip(e.CorrelationID), Agent: clip(e.Handle), Time: entry.Time.UTC(),
				Trigger: clip(c.Trigger), TokensBefore: c.TokensBefore, TokensAfter: c.TokensAfter,
				Transcript: clip(e.Detail["path"]), Spool: clip(s.Spool), Text: summary,
			})
			boundary, unbounded = transcript.Entry{}, unbounded || boundary.Kind == ""
		}
	}
	return found, unbounded
}

func clip(value string) string {
	return strings.Clone(strings.ToValidUTF8(value[:min(len(value), maxValueBytes)], "\ufffd"))
}
