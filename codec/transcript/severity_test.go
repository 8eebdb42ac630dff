package transcript

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// verdict tells a transcript's faults as "error kind, warning kind".
func verdict(t *testing.T, text string, recorded ...string) string {
	t.Helper()
	faults, err := Check(strings.NewReader(text), readers(recorded)...)
	if err != nil {
		t.Fatal(err)
	}
	var words []string
	for _, f := range faults {
		words = append(words, f.Severity+" "+f.Kind)
	}
	return strings.Join(words, ", ")
}

// edited returns a made-up transcript with pairs of old and new text replaced.
func edited(story string, pairs ...string) string {
	return strings.NewReplacer(pairs...).Replace(madeUp(story))
}

func TestWhatClaudeCodeGetsPast(t *testing.T) {
	const timeOfC = `"uuid":"c","timestamp":"2026-01-01T00:00:0`
	for name, test := range map[string]struct{ text, want string }{
		"a client's orphan":       {madeUp("a:ask b:result:x c:say:m"), "warning orphan-result"},
		"a server's orphan":       {madeUp("a:ask b:advice:m:s c:say:m"), "error orphan-result"},
		"no result":               {madeUp("a:ask b:call:m:x c:ask"), "warning unanswered-call"},
		"a late result":           {madeUp("a:ask b:call:m:x c:ask d:say:n e:result:x"), "warning pair-apart"},
		"a server's pair apart":   {madeUp("a:ask b:consult:m:s c:ask d:advice:m:s"), "error pair-apart"},
		"a server's result aside": {madeUp("a:ask b:consult:m:s c<a:advice:m:s d<b:ask"), "warning pair-misparented"},
		"a server's result first": {madeUp("a:ask b:advice:m:s c:consult:m:s d:ask"), "error pair-misparented"},
		"no signature":            {madeUp("a:ask b:unsigned:m"), "error unsigned-thinking"},
		"a break of 5 s":          {edited("a:ask b:say:m c<x:ask", timeOfC+"0", timeOfC+"5"), "warning missing-parent"},
		"a break of 6 s":          {edited("a:ask b:say:m c<x:ask", timeOfC+"0", timeOfC+"6"), "error missing-parent"},
		"a break behind progress": {edited("a:ask b:say:m p<x:progress c:ask", timeOfC+"0", timeOfC+"6"), "error missing-parent"},
		"half a character":        {edited("a:ask", "Words", `\ud83d`), "warning lone-surrogate"},
		"no UTF-8":                {edited("a:ask", "Words", "\xff"), "warning invalid-utf8"},
		"empty text":              {edited("a:ask b:say:m c:say:m", "Reply of b", ""), "warning blank-text"},
		"white space":             {edited("a:ask b:say:m c:say:m", "Reply of b", `\n\n`), ""},
		"a gateway's server call": {edited("a:ask b:consult:m:s c:advice:m:s d:say:m", "srvtoolu_", "call_"), "warning foreign-call-id"},
		"a gateway's client call": {madeUp("a:ask b:call:m:f.0 c:result:f.0"), ""},
	} {
		t.Run(name, func(t *testing.T) {
			if got := verdict(t, test.text); got != test.want {
				t.Fatalf("got %q, want %q", got, test.want)
			}
			if got := repaired(t, strings.ToValidUTF8(test.text, "")); test.want == "" && got != test.text {
				t.Errorf("a sound file became %s", got)
			}
		})
	}
}

func TestDroppingEmptyTextKeepsLaterThinking(t *testing.T) {
	text := edited("a:ask b:say:m c:say:m d:ask e:think:n f:say:n", "Reply of b", "")
	if got := shape(repaired(t, text)); got != "a c d e f" {
		t.Error(got)
	}
}

// refused puts an API's error into the "apierror" records of a made-up transcript.
func refused(text, message string) string {
	return strings.ReplaceAll(text, `"content":[]`, `"content":[{"type":"text","text":`+jsonOf("API Error: "+message)+`}]`)
}

func TestRecordedErrors(t *testing.T) {
	const (
		modified = "400 messages.1.content.0: `thinking` or `redacted_thinking` blocks in the latest assistant message cannot be modified."
		blank    = "400 messages: text content blocks must contain non-whitespace text"
		plain    = `"reel repair FILE" mends`
	)
	for name, test := range map[string]struct{ text, message, want, advice, shape string }{
		"thinking":      {madeUp("a:ask b:think:m c:say:m d:ask z:apierror"), modified, "error recorded-error", "--strip thinking\" answers", "a c d"},
		"bad signature": {madeUp("a:ask b:unsigned:m d:ask z:apierror"), "400 Invalid `signature` in `thinking` block", "error unsigned-thinking, error recorded-error", plain, "a b d"},
		"advisor": {
			madeUp("a:ask b:consult:m:s c:advice:m:s d:say:m e:ask z:apierror"), "400 Advisor tool result content could not be processed",
			"error recorded-error", "--strip advisor\" answers", "a d e",
		},
		"a last call":    {madeUp("a:ask b:call:m:x z:apierror"), "400 due to tool use concurrency issues.", "error unanswered-call, error recorded-error", plain, "a b *"},
		"an orphan":      {madeUp("a:ask b:result:x z:apierror c:ask"), "400 unexpected `tool_use_id` found in `tool_result` blocks", "error orphan-result, error recorded-error", plain, "a c"},
		"white space":    {edited("a:ask b:say:m c:say:m d:ask z:apierror", "Reply of b", " "), blank, "error blank-text, error recorded-error", plain, "a c d"},
		"a blank result": {edited("a:ask b:call:m:x c:result:x:Q z:apierror", `"Q"`, `[{"type":"text","text":""}]`), blank, "error blank-text, error recorded-error", plain, "a b c"},
		"a client's id": {
			madeUp("a:ask b:call:m:f.0 c:result:f.0 z:apierror"), "400 messages.1.content.0.tool_use.id: String should match pattern",
			"error foreign-call-id, error recorded-error", plain, "a b c",
		},
		"a surrogate":  {edited("a:ask z:apierror", "Words", `\ud83d`), "400 no low surrogate in string", "error lone-surrogate, error recorded-error", plain, "a"},
		"no cause":     {madeUp("a:ask z:apierror"), blank, "error recorded-error", "Nothing in the file explains it", "a"},
		"unknown":      {madeUp("a:ask z:apierror"), "400 something new", "warning recorded-error", "no repair", "a z"},
		"a rate limit": {madeUp("a:ask z:apierror"), "429 slow down", "", "", "a z"},
		"got past":     {madeUp("a:ask b:think:m z:apierror c:ask d:say:n"), modified, "", "", "a b z c d"},
		"rewound":      {madeUp("a:ask b:think:m c:ask z:apierror d<b:ask"), modified, "", "", "a b c z d<b"},
		"compacted":    {madeUp("a:ask b:think:m z:apierror B<:boundary S:summary"), modified, "", "", "a b z B< S"},
		"the client's own reply": {
			edited("a:ask b:think:m z:apierror c:say:own", `"id":"own"`, `"model":"<synthetic>"`), modified,
			"error recorded-error", "--strip thinking", "a c",
		},
	} {
		t.Run(name, func(t *testing.T) {
			text := refused(test.text, test.message)
			faults, _ := Check(strings.NewReader(text))
			if got := verdict(t, text); got != test.want || got != "" && !strings.Contains(faults[len(faults)-1].Effect, test.advice) {
				t.Fatalf("got %+v, want %q and %q", faults, test.want, test.advice)
			}
			options := RepairOptions{StripThinking: strings.Contains(test.advice, "thinking"), StripAdvisor: strings.Contains(test.advice, "advisor")}
			var out strings.Builder
			if strings.Contains(test.advice, "--strip") {
				if _, err := Repair(&out, strings.NewReader(text), RepairOptions{}); !errors.Is(err, ErrUnrepairable) || !strings.Contains(err.Error(), "--strip") {
					t.Errorf("without --strip: %v", err)
				}
			}
			_, err := Repair(&out, strings.NewReader(text), options)
			if err != nil || shape(out.String()) != test.shape || strings.Contains(verdict(t, out.String()), "error ") {
				t.Errorf("got %s, %v; want %s", out.String(), err, test.shape)
			}
		})
	}
}

func TestAHealthyPointLiesBeforeTheCauseOfARecordedError(t *testing.T) {
	text := refused(madeUp("a:ask b:say:m c:ask d:think:n e:say:n f:ask z:apierror"), "400 Invalid `signature` in `thinking` block")
	if size, _, err := HealthyPrefix(strings.NewReader(text)); err != nil || shape(text[:size]) != "a b c" {
		t.Error(shape(text[:size]), err)
	}
}

func TestGeminiChanges(t *testing.T) {
	const (
		header  = `{"sessionId":"s","projectHash":"p"}`
		ask     = `{"id":"1","type":"user","content":[{"text":"Go."}]}`
		call    = `{"id":"2","type":"gemini","toolCalls":[{"id":"x","name":"ls"}]}`
		copied  = `{"id":"2","type":"gemini","content":[{"functionCall":{"id":"x","name":"ls"}}]}`
		result  = `{"id":"3","type":"user","content":[{"functionResponse":{"id":"x","response":{"output":"Kept."}}}]}`
		again   = `{"id":"4","type":"user","content":[{"text":"Again."}]}`
		reply   = `{"id":"5","type":"gemini","content":"Done."}`
		refusal = `{"id":"6","type":"error","content":"[API Error: the number of function response parts is equal to]"}`
	)
	patch := func(format string, arguments ...any) string {
		return `{"$patch":{` + fmt.Sprintf(format, arguments...) + `}}`
	}
	for name, test := range map[string]struct {
		lines []string
		want  string
	}{
		"the client answers it":     {[]string{call, again}, "warning unanswered-call"},
		"it is only in the content": {[]string{copied, again}, "error unanswered-call"},
		"the call is removed":       {[]string{call, result, again, patch(`"removeIds":["2"]`)}, "error orphan-result"},
		"the result is removed":     {[]string{copied, result, again, patch(`"removeIds":["3"]`)}, "error unanswered-call"},
		"the fault is removed":      {[]string{copied, again, patch(`"removeIds":["2"]`)}, ""},
		"a patch gives the result":  {[]string{call, again, patch(`"updates":[{"id":"2","toolCalls":[{"id":"x","result":[]}]}]`)}, ""},
		"a patch gives the call":    {[]string{reply, result, patch(`"id":"5","content":[{"functionCall":{"id":"x"}}]`)}, ""},
		"a patch gives an orphan":   {[]string{again, patch(`"updates":[{"id":"4","content":[{"functionResponse":{"id":"y"}}]}]`)}, "error orphan-result"},
		"the order mends it":        {[]string{result, copied, again, patch(`"orderIds":["2","3","4"]`)}, ""},
		"the order parts them":      {[]string{copied, result, again, reply, patch(`"orderIds":["1","2","4","5","3"]`)}, "error pair-apart"},
		"in a new list":             {[]string{`{"$set":{"messages":[` + ask + "," + copied + "," + again + `]}}`}, "error unanswered-call"},
		"saved again later":         {[]string{copied, again, copied}, "error unanswered-call"},
		"a recorded error":          {[]string{call, again, refusal}, "error unanswered-call, error recorded-error"},
		"an error that is past":     {[]string{again, refusal, reply}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			text := strings.Join(slices.Concat([]string{header, ask}, test.lines, []string{""}), "\n")
			if got := verdict(t, text); got != test.want {
				t.Fatalf("got %q, want %q", got, test.want)
			}
			got := repaired(t, text)
			if test.want == "" && got != text || test.want == "error pair-apart" && !strings.Contains(got, "Kept.") {
				t.Errorf("it became %s", got)
			}
		})
	}
}
