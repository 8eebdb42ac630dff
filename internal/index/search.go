package index

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/internal/store"
)

// contextBytes is how much of the text an excerpt has on each side of the match.
const contextBytes = 50

// Hit is the first match in one prompt, reply, call or result. Fields are only ever added.
type Hit struct {
	Session string          `json:"session"`
	Time    time.Time       `json:"ts"`
	Kind    transcript.Kind `json:"kind"`
	Tool    string          `json:"tool,omitempty"`
	Before  string          `json:"before"`
	Match   string          `json:"match"`
	After   string          `json:"after"`
}

type searcher struct {
	lower   string
	pattern *regexp.Regexp
	// clue is a part of the text, in lower case, that no JSON writer escapes.
	clue   []byte
	folded []byte
	once   session.Once
	hits   []Hit
}

// Find returns the hits, oldest first, whatever the case of their letters. It tells warn of frames that are lost.
func Search(view *store.View, text string, filter archive.Filter, warn func(error)) ([]Hit, error) {
	pattern, err := regexp.Compile("(?i)" + regexp.QuoteMeta(text))
	if err != nil {
		return nil, err
	}
	s := searcher{lower: strings.ToLower(text), pattern: pattern}
	for _, run := range regexp.MustCompile(`[a-z0-9 _.,:;()-]+`).FindAllString(s.lower, -1) {
		if len(run) > len(s.clue) {
			s.clue = []byte(run)
		}
	}
	for _, log := range view.Logs {
		for e, err := range log.Events(filter) {
			if err == nil {
				e.Payload, err = session.WholeLines(log, &e)
			}
			if _, lost := errors.AsType[*archive.LostError](err); lost {
				warn(err)
			} else if err != nil {
				return nil, err
			} else {
				s.event(e, filter.Since)
			}
		}
	}
	slices.SortStableFunc(s.hits, func(a, b Hit) int { return a.Time.Compare(b.Time) })
	return s.hits, nil
}

// event parses only the lines that have the clue.
func (s *searcher) event(e codec.Event, since time.Time) {
	parts := bytes.Lines(e.Payload)
	if e.Scope != codec.ScopeTranscript {
		parts = slices.Values([][]byte{e.Payload})
	}
	for e.Payload = range parts {
		s.folded = append(s.folded[:0], e.Payload...)
		for i, c := range s.folded {
			if c-'A' <= 'Z'-'A' {
				s.folded[i] = c + 'a' - 'A'
			}
		}
		if !bytes.Contains(s.folded, s.clue) {
			continue
		}
		for entry := range session.Entries(&e) {
			if entry.Kind != transcript.Injected && entry.Kind != transcript.Workspace && !entry.Time.Before(since) {
				s.entry(&e, entry)
			}
		}
	}
}

func (s *searcher) entry(e *codec.Event, entry transcript.Entry) {
	text := entry.Text
	if entry.Kind == transcript.Call || entry.Kind == transcript.Result && e.Scope == codec.ScopeHook {
		text = values(text)
	}
	if !strings.Contains(strings.ToLower(text), s.lower) { // far quicker than the pattern
		return
	}
	at := s.pattern.FindStringIndex(text)
	if at == nil || !s.once.First(session.Sight(e, entry, text)) {
		return
	}
	start := max(0, at[0]-contextBytes)
	end := min(len(text), at[1]+contextBytes)
	for start < at[0] && !utf8.RuneStart(text[start]) {
		start++
	}
	for end < len(text) && end > at[1] && !utf8.RuneStart(text[end]) {
		end--
	}
	s.hits = append(s.hits, Hit{
		Session: strings.Clone(e.CorrelationID), Time: entry.Time.UTC(), Kind: entry.Kind, Tool: strings.Clone(entry.Tool),
		Before: strings.Clone(text[start:at[0]]), Match: strings.Clone(text[at[0]:at[1]]), After: strings.Clone(text[at[1]:end]),
	})
}

// values returns the values in a JSON object, a line each and unescaped, or other text as it is.
func values(text string) string {
	const maxDepth = 8
	var lines []string
	var add func(value gjson.Result, depth int)
	add = func(value gjson.Result, depth int) {
		if value.Type != gjson.JSON || depth == maxDepth {
			lines = append(lines, value.String())
			return
		}
		value.ForEach(func(_, inner gjson.Result) bool { add(inner, depth+1); return true })
	}
	if !strings.HasPrefix(text, `{"`) {
		return text
	}
	add(gjson.Parse(text), 0)
	return strings.Join(lines, "\n")
}
