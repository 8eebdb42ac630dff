package codec

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	// MaxPayloadBytes is the largest payload of an event.
	MaxPayloadBytes = 256 << 20
	// MaxTextBytes bounds an event's other strings together, detail included.
	MaxTextBytes = 1 << 20
	// overflowSlackBytes is for DetailOverflow, which is added to events that are already valid.
	overflowSlackBytes = 64
	// scrubbedSlackBytes is the same for DetailScrubbed.
	scrubbedSlackBytes = 192
	// ReservedPrefix starts the detail keys that only Reel may write.
	ReservedPrefix = "reel."
)

// The scopes that Reel itself uses.
const (
	ScopeHook       = "hook"
	ScopeTranscript = "transcript"
	ScopeReel       = "reel"
)

// NameSidecar names the frames in ScopeTranscript of a file that has no records, such as a tool's output.
const NameSidecar = "Sidecar"

// Detail keys of Reel's own that sinks act on.
const (
	// DetailOverflow is "ID.N" on frame N of the overflow file with that id.
	DetailOverflow = "reel.overflow"
	// DetailUntimed marks a transcript frame whose Time is only that of its capture.
	DetailUntimed = "reel.untimed"
	// DetailUncaptured marks the end of a session whose transcript the hook could not finish.
	DetailUncaptured = "reel.uncaptured"
	// DetailNamed marks a hook's event whose Handle is the agent that the hook was installed for, and no inference.
	DetailNamed = "reel.named"
	// DetailCheckout has a session's folder and, on a second line, the repository that it was then a git worktree of.
	DetailCheckout = "reel.checkout"
	// DetailScrubbed is "ID LOG/SEQ" on the clean copy that the scrub with that id has made of that frame.
	// If that frame was a copy too, the "LOG/SEQ" of the first original follows, after a space.
	DetailScrubbed = "reel.scrubbed"
)

var (
	// ErrTooLarge reports an event past MaxPayloadBytes or MaxTextBytes.
	ErrTooLarge = errors.New("event is too large")
	// ErrInvalid reports a field that Avro readers could not represent.
	ErrInvalid = errors.New("event is not valid")
	// ErrMalformed reports bytes that are not an encoded event.
	ErrMalformed = errors.New("not an encoded event")
)

// CheckReserved refuses an event from outside Reel that the sinks would take for one of Reel's own.
func CheckReserved(e *Event) error {
	if e.Scope == ScopeReel {
		return fmt.Errorf("scope %q is kept for frames that were lost; use another", e.Scope)
	}
	for key := range e.Detail {
		if strings.HasPrefix(key, ReservedPrefix) {
			return fmt.Errorf("detail %.100q: keys that start with %q are Reel's own; use another", key, ReservedPrefix)
		}
	}
	return nil
}

// hasSlack reports whether a detail is one that does not count towards MaxTextBytes.
func hasSlack(key, value string) bool {
	fits := key == DetailOverflow && len(value) <= overflowSlackBytes || key == DetailScrubbed && len(value) <= scrubbedSlackBytes
	return fits && utf8.ValidString(value)
}

func errTextTooLarge() error {
	return fmt.Errorf("%w: its detail and other text are over the limit of 1 MiB", ErrTooLarge)
}

// Event is the envelope.
type Event struct {
	// Seq is given by the ring. With the log's id it names the frame everywhere.
	Seq uint64
	// Time is when it happened. It is kept to the microsecond.
	Time  time.Time
	Scope string
	// Name says what happened, such as PostToolUse. The schemas call it "event".
	Name string
	// CorrelationID is the agent's session id.
	CorrelationID string
	// Handle says who wrote the event: an agent's or a service's name.
	Handle string
	// ActorKind is "user", "agent", "tool" or "system".
	ActorKind string
	// DunbarLayer is the caller's measure of how wide an audience the event has.
	DunbarLayer int32
	// AlarmImmediate makes every sink flush now.
	AlarmImmediate bool
	// Detail holds anything else. Keys that begin with "reel." are Reel's own.
	Detail map[string]string
	// Payload is exactly what was given. Any bytes are valid.
	Payload []byte
}

// Validate reports whether e is within the limits, has only UTF-8 in its strings,
// and has a time in the years 1 to 9999.
func (e *Event) Validate() error { return e.validateWith(new(Pairs).Of(e.Detail)) }

// validateWith takes the details from a list, which is quicker to go through than a map.
func (e *Event) validateWith(details []Pair) error {
	if len(e.Payload) > MaxPayloadBytes {
		return fmt.Errorf("%w: its payload is over the limit of 256 MiB", ErrTooLarge)
	}
	if year := e.Time.UTC().Year(); year < 1 || year > 9999 {
		return fmt.Errorf("%w: ts is in the year %d", ErrInvalid, year)
	}
	total, invalid := 0, ""
	check := func(field, text string) {
		total += len(text)
		if total <= MaxTextBytes && !utf8.ValidString(text) {
			invalid = field
		}
	}
	check("scope", e.Scope)
	check("event", e.Name)
	check("correlation_id", e.CorrelationID)
	check("handle", e.Handle)
	check("actor_kind", e.ActorKind)
	for _, pair := range details {
		if hasSlack(pair.Key, pair.Value) {
			continue
		}
		check("detail", pair.Key)
		check("detail", pair.Value)
	}
	if total > MaxTextBytes {
		return errTextTooLarge()
	}
	if invalid != "" {
		return fmt.Errorf("%w: %s is not UTF-8", ErrInvalid, invalid)
	}
	return nil
}

// FirstOriginal returns the frame that e says it is a scrub's copy of, through any earlier scrubs. The log is "" if it names none.
func (e *Event) FirstOriginal() (log string, seq uint64) {
	detail := e.Detail[DetailScrubbed]
	if detail == "" {
		return "", 0
	}
	log, number, _ := strings.Cut(detail[strings.LastIndexByte(detail, ' ')+1:], "/")
	seq, err := strconv.ParseUint(number, 10, 62)
	if err != nil {
		return "", 0
	}
	return log, seq
}
