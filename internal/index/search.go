package index

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/internal/store"
)

// contextBytes is how much of the text an excerpt has on each side of the match.
const contextBytes = 50

// Hit is the first match in one piece of recorded text. Fields are only ever added.
type Hit struct {
	Session string          `json:"session"`
	Time    time.Time       `json:"ts"`
	Kind    transcript.Kind `json:"kind"`
	Tool    string          `json:"tool,omitempty"`
	Before  string          `json:"before"`
	Match   string          `json:"match"`
	After   string          `json:"after"`
	// Superseded is true if only an older generation of the file has the text.
	Superseded bool `json:"superseded,omitempty"`
}

type matcher struct {
	lower   string
	pattern *regexp.Regexp
	// literal is a word of the text, in lower case, that no JSON writer escapes. Markup may stand between words.
	literal []byte
	folded  []byte
	// verbatim makes it search JSON as it is written. wouldMatchVerbatim says that this would have found more.
	verbatim, wouldMatchVerbatim bool
}

// Search returns the hits, oldest first, whatever the case of their letters. It tells warn of frames that are lost.
func Search(view *store.View, text string, filter archive.Filter, warn func(error)) ([]Hit, error) {
	m, err := newMatcher(text)
	if err != nil {
		return nil, err
	}
	search := session.TextSearch[Hit]{Filter: filter, MayMatch: m.mayMatch, Match: m.match, Lost: warn}
	found, err := search.Run(view)
	if err == nil && len(found) == 0 && m.wouldMatchVerbatim { // to find nothing must mean that the text is not there
		m.verbatim = true
		search = session.TextSearch[Hit]{Filter: filter, MayMatch: m.mayMatch, Match: m.match, Lost: func(error) {}}
		found, err = search.Run(view)
	}
	if err != nil {
		return nil, err
	}
	hits := make([]Hit, len(found))
	for i, f := range found {
		hits[i] = f.Value
		hits[i].Superseded = f.Superseded
	}
	slices.SortStableFunc(hits, func(a, b Hit) int { return a.Time.Compare(b.Time) })
	return hits, nil
}

func newMatcher(text string) (*matcher, error) {
	pattern, err := regexp.Compile("(?i)" + regexp.QuoteMeta(text))
	if err != nil {
		return nil, err
	}
	m := &matcher{lower: strings.ToLower(text), pattern: pattern}
	for _, run := range regexp.MustCompile(`[a-z0-9_.,:;()-]+`).FindAllString(m.lower, -1) {
		if len(run) > len(m.literal) {
			m.literal = []byte(run)
		}
	}
	return m, nil
}

func (m *matcher) mayMatch(raw []byte) bool {
	m.folded = append(m.folded[:0], raw...)
	for i, c := range m.folded {
		if c-'A' <= 'Z'-'A' {
			m.folded[i] = c + 'a' - 'A'
		}
	}
	return bytes.Contains(m.folded, m.literal)
}

// isIn is far quicker than the pattern.
func (m *matcher) isIn(text string) bool { return strings.Contains(strings.ToLower(text), m.lower) }

func (m *matcher) searchable(t session.Text) string {
	isUsersOwn := t.Kind == session.EventText && m.isIn(t.Body)
	if !t.IsData || m.verbatim || isUsersOwn {
		return t.Body
	}
	return values(t.Body, t.Kind == session.RecordText)
}

func (m *matcher) match(t session.Text) (Hit, bool) {
	text := m.searchable(t)
	if !m.isIn(text) {
		m.wouldMatchVerbatim = m.wouldMatchVerbatim || t.IsData && m.isIn(t.Body)
		return Hit{}, false
	}
	at := m.pattern.FindStringIndex(text)
	if at == nil {
		return Hit{}, false
	}
	start := max(0, at[0]-contextBytes)
	for start < at[0] && !utf8.RuneStart(text[start]) {
		start++
	}
	end := min(len(text), at[1]+contextBytes)
	for end < len(text) && end > at[1] && !utf8.RuneStart(text[end]) {
		end--
	}
	return Hit{
		Session: strings.Clone(t.Session),
		Time:    t.Time.UTC(),
		Kind:    t.Kind,
		Tool:    strings.Clone(t.Tool),
		Before:  strings.Clone(text[start:at[0]]),
		Match:   strings.Clone(text[at[0]:at[1]]),
		After:   strings.Clone(text[at[1]:end]),
	}, true
}

// values returns the values in a JSON object or array, a line each and unescaped, or other text as it is.
// Of a whole record it leaves out the bookkeeping. Of a tool's data it keeps the keys below the top, which are no part of the tool's form.
func values(text string, isRecord bool) string {
	const maxDepth = 16
	trimmed := strings.TrimSpace(strings.TrimPrefix(text, "\ufeff"))
	if !strings.HasPrefix(trimmed, "{") && !strings.HasPrefix(trimmed, "[") || !json.Valid([]byte(trimmed)) {
		return text
	}
	var lines []string
	var add func(value gjson.Result, depth int)
	add = func(value gjson.Result, depth int) {
		if value.Type != gjson.JSON || depth == maxDepth {
			lines = append(lines, value.String())
			return
		}
		value.ForEach(func(key, inner gjson.Result) bool {
			if !isRecord && depth > 0 && key.Str != "" {
				lines = append(lines, key.Str)
			}
			if !isRecord || !isBookkeeping(key.Str, inner) {
				add(inner, depth+1)
			}
			return true
		})
	}
	add(gjson.Parse(trimmed), 0)
	return strings.Join(lines, "\n")
}

// isBookkeeping reports whether a member is of the sort that every record has and nobody wrote.
// A search for "user" or for a project's name would otherwise find every session.
func isBookkeeping(key string, value gjson.Result) bool {
	if value.Type != gjson.String {
		return value.Type != gjson.JSON
	}
	key = strings.ToLower(key)
	endings := []string{"type", "role", "cwd", "model", "version", "timestamp", "uuid", "signature", "branch", "transcript_path", "event_name"}
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(key, ending) })
}
