package session

import (
	"iter"
	"time"

	"github.com/reel/reel/codec/transcript"
)

// Conversation is a session. All its text is as recorded, and unescaped.
type Conversation struct {
	Thread
	// Path is where the main transcript was last seen.
	Path string
	// Notes say what the record lacks, or has beside this. They have no recorded text.
	Notes []string
	// Missing is set if frames or bytes are lost.
	Missing error
}

// Thread is what one agent, the session's own or a subagent, was told and did.
type Thread struct {
	Name  string
	Items []*Item
	// Context has a sample for each reply from the API.
	Context []Sample
	Models  []string
}

// Sample is the size of a request, cached parts included.
type Sample struct {
	Time   time.Time
	Tokens int64
}

// Subagent is the kind of an item that is only a thread, whose call is not known.
const Subagent transcript.Kind = "subagent"

// Item is one step of a thread.
type Item struct {
	// Kind is Prompt, Injected, Reply, Failure, Call, Boundary, Rewind or Subagent.
	// A Result is one that has no call.
	Kind transcript.Kind
	// Time is zero if the record has none.
	Time time.Time
	// Text is a call's input, a compaction's summary, the prompt that a rewind takes back, or else what is said.
	Text       string
	Tool       string
	Result     *Result
	Compaction transcript.Compaction
	Subagent   *Thread
}

// Result is the answer to a call.
type Result struct {
	Time   time.Time
	Text   string
	Failed bool
}

// Took returns how long a call waited for its result, or 0 if that is not known.
func (it *Item) Took() time.Duration {
	if it.Result == nil || it.Time.IsZero() || it.Result.Time.IsZero() {
		return 0
	}
	return max(it.Result.Time.Sub(it.Time), 0)
}

// Failed reports whether the item is a call or a result that failed.
func (it *Item) Failed() bool { return it.Result != nil && it.Result.Failed }

// All returns the thread's items, each followed by those of its subagent.
func (t *Thread) All() iter.Seq[*Item] {
	return func(yield func(*Item) bool) { t.walk(yield) }
}

func (t *Thread) walk(yield func(*Item) bool) bool {
	for _, it := range t.Items {
		if !yield(it) || it.Subagent != nil && !it.Subagent.walk(yield) {
			return false
		}
	}
	return true
}
