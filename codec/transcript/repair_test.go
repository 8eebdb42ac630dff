package transcript

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// madeUp writes a Claude Code transcript from words such as "b<a:call:m1:x", which is
// a record b, the child of a, with a call x in the message m1. Without "<", the parent is the record before.
func madeUp(story string) (text string) {
	previous := ""
	for word := range strings.FieldsSeq(story) {
		p := append(strings.Split(word, ":"), "", "", "")
		uuid, parent, given := strings.Cut(p[0], "<")
		if !given {
			parent = previous
		}
		part := func(format string, arguments ...any) string {
			return fmt.Sprintf(`"type":"assistant","message":{"id":%q,"content":[%s]}`, p[2], fmt.Sprintf(format, arguments...))
		}
		text += fmt.Sprintf(`{"parentUuid":%s,"sessionId":"s","uuid":%q,"timestamp":"2026-01-01T00:00:00Z",%s}`+"\n", link(parent), uuid, map[string]string{
			"ask":      `"type":"user","message":{"content":"Words of ` + uuid + `"}`,
			"summary":  `"type":"user","isCompactSummary":true,"message":{"content":"So far."}`,
			"result":   `"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"` + p[2] + `","content":"` + p[3] + `"}]}`,
			"refusal":  `"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"` + p[2] + `","content":"The user doesn't want to proceed with this tool use. The user provided the following reason for the rejection: no"}]}`,
			"say":      part(`{"type":"text","text":"Reply of %s"}`, uuid),
			"think":    part(`{"type":"thinking","thinking":"","signature":"sig-%s"}`, uuid),
			"unsigned": part(`{"type":"thinking","thinking":"hm"},{"type":"text","text":"Reply of %s"}`, uuid),
			"call":     part(`{"type":"tool_use","id":%q,"name":"Bash"}`, p[3]),
			"consult":  part(`{"type":"server_tool_use","id":%q,"name":"advisor"}`, "srvtoolu_"+p[3]),
			"advice":   part(`{"type":"advisor_tool_result","tool_use_id":%q}`, "srvtoolu_"+p[3]),
			"command":  `"type":"system","subtype":"local_command"`,
			"hook":     `"type":"attachment","attachment":{"type":"hook_success"}`,
			"progress": `"type":"progress"`,
			"apierror": `"type":"assistant","isApiErrorMessage":true,"message":{"id":"e","content":[]}`,
			"boundary": `"type":"system","subtype":"compact_boundary"`,
			"segment":  `"type":"system","subtype":"compact_boundary","compactMetadata":{"preservedSegment":{"anchorUuid":"S","headUuid":"` + p[2] + `","tailUuid":"` + p[3] + `"}}`,
			"list":     `"type":"system","subtype":"compact_boundary","compactMetadata":{"preservedMessages":{"anchorUuid":"S","uuids":` + jsonOf(strings.Split(p[2], ",")) + `}}`,
		}[p[1]])
		previous = uuid
	}
	return text
}

const healthyStory = `a:ask b:think:m1 c:call:m1:x d:call:m1:y e<c:result:x f<d:result:y g:think:m2 h:say:m2
	i:ask j:think:m3 k:consult:m3:s l:advice:m3:s m:call:m3:z n:progress o<m:result:z p:hook q:say:m4 r:ask t:think:m5 u:say:m5 v:ask w:say:m6`

const codexStory = `{"timestamp":"t0","type":"session_meta","payload":{"id":"s","cwd":"/w"}}
{"timestamp":"t1","type":"response_item","payload":{"type":"message","role":"user","content":[{"text":"Go."}]}}
{"timestamp":"t2","type":"response_item","payload":{"type":"function_call","call_id":"x"}}
{"timestamp":"t3","type":"response_item","payload":{"type":"custom_tool_call","call_id":"y"}}
{"timestamp":"t4","type":"response_item","payload":{"type":"function_call_output","call_id":"x"}}
{"timestamp":"t5","type":"response_item","payload":{"type":"custom_tool_call_output","call_id":"y"}}
{"timestamp":"t6","type":"response_item","payload":{"type":"message","role":"user","content":[{"text":"Again."}]}}
`

const geminiStory = `{"sessionId":"s","projectHash":"p"}
{"id":"1","timestamp":"t","type":"user","content":[{"text":"Go."}]}
{"id":"2","timestamp":"t","type":"gemini","toolCalls":[{"id":"x","name":"ls"},{"id":"y","name":"ls"}]}
{"id":"3","timestamp":"t","type":"user","content":[{"functionResponse":{"id":"x"}},{"functionResponse":{"id":"y"}}]}
{"id":"4","timestamp":"t","type":"user","content":[{"text":"Again."}]}
`

// shape tells a transcript as uuid<parent, with * for a record that a repair made up.
func shape(text string) string {
	var words []string
	name := func(uuid string) string { return cmp.Or(map[bool]string{true: "*"}[len(uuid) > 8], uuid) }
	previous := ""
	for line := range strings.Lines(text) {
		uuid, parent := name(gjson.Get(line, "uuid").Str), name(gjson.Get(line, "parentUuid").Str)
		words = append(words, uuid)
		if parent != previous {
			words[len(words)-1] += "<" + parent
		}
		previous = uuid
	}
	return strings.Join(words, " ")
}

func TestConversations(t *testing.T) {
	for _, test := range []struct{ name, story, recorded, kinds, want string }{
		{name: "healthy", story: healthyStory},
		{name: "a result before its call", story: "a:ask c<b:result:x b<a:call:m:x d<c:say:n e:ask"},
		{name: "a call on a dead branch", story: "a:ask b:call:m:x c<a:say:n d:ask"},
		{name: "a call before a compaction", story: "a:ask b:call:m:x B<:boundary S:summary c:ask"},
		{name: "a fork's first parent", story: "a<gone:ask b:say:m"},
		{name: "a progress record's parent", story: "a:ask b:say:m p<gone:progress c:ask"},
		{name: "old records again", story: "a:ask b:call:m:x c:result:x B<:boundary S:summary a<:ask b:call:m:x d<S:ask"},
		{name: "an error after a call", story: "a:ask b:call:m:x c:apierror"},
		{name: "a deferred server result", story: "a:ask b:consult:m:s c:call:m:x d:result:x h:hook e:advice:n:s f:ask"},
		{name: "a paused turn", story: "a:ask b:consult:m:s c:advice:n:s d:ask"},
		{name: "call ids that repeat", story: "a:ask b:call:m:x c:result:x d:call:n:x e:result:x f:ask"},
		{name: "two messages before their results", story: "a:ask b:call:m:x c:call:n:y d:result:x e:result:y f:ask"},
		{name: "a beginning that was cut off", story: "c<b:ask d:say:n", recorded: "a:ask b:say:m c:ask"},
		{name: "a result of a preserved call", story: "a:ask b:call:m:x B<:segment:b:b S:summary c:result:x d:ask"},

		{"a preserved call with no result", "a:ask b:think:m c:call:m:x B<:segment:b:c S:summary d:ask", "", kindUnanswered, "a b c * B< S d<*"},
		{"a preserved result with no call", "a:ask b:call:m:x c:result:x d:say:n B<:list:c,d S:summary e:ask", "", kindOrphan, ""},
		{"a preserved head is dropped", "a:ask b:result:x c:think:m d:say:m B<:segment:b:d S:summary e:ask", "", kindOrphan, "a d B< S e"},
		{"thinking before an edit stays", "a:ask b:think:m c:call:m:x d:ask e:think:n f:say:n", "", kindUnanswered, "a b c * d f"},
		{"two parallel results are lost", "a:ask b:call:m:x c:call:m:y d:ask", "", kindUnanswered + " " + kindUnanswered, "a b c * * d"},
		{"a recorded result keeps thinking", "a:ask b:call:m:x d:ask e:think:n", "a:ask b:call:m:x c:result:x d:ask", kindUnanswered, "a b c d e"},
		{"a session went on without it", "a:ask b:call:m:x d:ask e:think:n f:say:n", "a:ask b:call:m:x c:result:x", kindUnanswered, "a b c d f"},
		{"a late result", "a:ask b:call:m:x c:ask d:say:n e:result:x f:ask", "", kindApart, "a b e c d f"},
		{"a second result", "a:ask b:call:m:x c:result:x d:say:n e:result:x f:ask", "", kindOrphan, "a b c d f"},
		{"a call that was linked around", "a:ask b:call:m:x c<a:result:x d:say:n", "", kindOrphan, "a b c d"},
		{"a refusal holds the user's words", "a:ask b:say:m c:refusal:x d:say:n", "", kindOrphan, "a b c d"},
		{"rows between, and a client call", "a:ask b:consult:m:s c:command d:ask e:advice:m:s f:call:m:x g:result:x h:think:n i:say:n", "", kindApart, "a b e f g c d i"},
		{"only the result was relinked", "a:ask b:consult:m:s c:ask e<b:advice:m:s f<c:say:n", "", kindApart, "a b e c f"},
		{"a server result off the chain", "a:ask b:consult:m:s c<a:advice:m:s d<b:ask", "", kindMisparented, "a b c d"},
		{"a server call with no result", "a:ask b:consult:m:s c:say:m d:ask", "", kindUnanswered, "a c d"},
		{"thinking beside text", "a:ask b:unsigned:m c:ask d:think:n e:say:n", "", kindUnsigned, "a b c e"},
		{"two breaks", "a:ask b:say:m c<x:ask d:say:n e<y:ask", "", kindUnreachable + " " + kindUnreachable, "a b c d e"},
		{"a loop", "a:ask b:say:m c<d:ask d:say:n e:ask", "", kindUnreachable, "a b c d e"},
		{"a repeated id with no result", "a:ask b:call:m:x c:result:x d:call:n:x f:ask", "", kindUnanswered, "a b c d * f"},
		{"a progress record's recorded parent", "a:ask p<b:progress c:ask", "a:ask b:say:m", kindUnreachable, "a b p c"},
		{"a link that was cleared", "a:ask b:call:m:x c<:result:x d:think:n", "a:ask b:call:m:x c:result:x", kindUnreachable + " " + kindOrphan, "a b c d"},
		{"a parallel call is lost", "a:ask c:call:m:y e<a:result:x f<c:result:y g:think:n h:say:n", "", kindOrphan, "a c f h"},
		{"a reply follows the call", "a:ask b:call:m:x c:think:n d:call:n:y e:result:y", "", kindUnanswered, "a b * d e"},
		{"a lost summary", "a:ask B<:boundary c<S:ask", "a:ask B<:boundary S:summary", kindUnreachable, "a B< S c"},
	} {
		t.Run(test.name, func(t *testing.T) {
			text, recorded := madeUp(test.story), madeUp(test.recorded)
			if kinds := strings.Join(mendableKinds(t, text, recorded), " "); kinds != test.kinds {
				t.Fatalf("the errors are %q, want %q", kinds, test.kinds)
			}
			got := repaired(t, text, recorded)
			if test.kinds == "" && got != text || test.want != "" && shape(got) != test.want {
				t.Errorf("got %s, want %s", shape(got), test.want)
			}
		})
	}
}

func TestStrip(t *testing.T) {
	for want, options := range map[string]RepairOptions{
		"a c d e<c f<d h i k l m n o<m p q r u v w":   {StripThinking: true},
		"a b c d e<c f<d g h i j m n o<m p q r u v w": {StripAdvisor: true},
	} {
		var out strings.Builder
		if _, err := Repair(&out, strings.NewReader(madeUp(healthyStory)), options); err != nil || shape(out.String()) != want {
			t.Errorf("%+v gives %s, %v", options, shape(out.String()), err)
		}
	}
}

func TestGeminiPairs(t *testing.T) {
	halfAnswered := strings.Replace(geminiStory, `,{"functionResponse":{"id":"y"}}`, "", 1)
	for text, want := range map[string][]string{
		halfAnswered: {kindUnanswered},
		strings.Replace(geminiStory, `{"id":"x","name":"ls"},`, "", 1): {kindOrphan},
		halfAnswered + `{"$rewindTo":"2"}` + "\n":                      nil,
		halfAnswered + `{"$set":{"messages":[]}}` + "\n":               nil,
	} {
		if got := mendableKinds(t, text); !slices.Equal(got, want) {
			t.Errorf("%s gives %v", text, got)
		}
		if got := repaired(t, text); strings.Count(got, "\n") != strings.Count(text, "\n") {
			t.Errorf("%s became %s", text, got)
		}
	}
}

func TestACodexResultBeforeItsCall(t *testing.T) {
	lines := slices.Collect(strings.Lines(codexStory))
	text := strings.Join(slices.Concat(lines[:2], lines[4:5], lines[2:4], lines[5:]), "")
	if got := repaired(t, text); !slices.Equal(mendableKinds(t, text), []string{kindApart}) || len(got) != len(text) {
		t.Error(got)
	}
}

func TestWhiteSpaceIsKept(t *testing.T) {
	dress := func(story string) string {
		return byteOrderMark + strings.TrimSpace(strings.ReplaceAll(madeUp(story), "\n", "\r\n\r\n"))
	}
	want := strings.Replace(dress("a:ask c:ask d:say:m"), "\r\n", "\r\n\r\n", 1)
	if got := repaired(t, dress("a:ask b:result:x c:ask d:say:m")); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWhatIsNoTranscript(t *testing.T) {
	for text, want := range map[string]error{
		"\xff\xfe{\x00}\x00": ErrNotLines, "{\n  \"messages\": []\n}\n": ErrNotLines, "some notes\n": ErrUnrepairable, codexStory[strings.Index(codexStory, "\n")+1:]: ErrUnrepairable,
	} {
		var out strings.Builder
		if _, err := Repair(&out, strings.NewReader(text), RepairOptions{}); !errors.Is(err, want) || out.Len() > 0 {
			t.Errorf("%q gives %v", text, err)
		}
	}
}

func TestHealthyPrefix(t *testing.T) {
	for story, want := range map[string]string{
		"a:ask b:call:m:x":                         "a:ask b:call:m:x",
		"a:ask b:call:m:x c:ask":                   "a:ask b:call:m:x c:ask",
		"a:ask b:say:m c:ask d:unsigned:n e:ask":   "a:ask b:say:m c:ask",
		"a:ask b:consult:m:s c:ask d:advice:m:s":   "a:ask",
		"a:ask b:call:m:x c:unsigned:m d:result:x": "a:ask",
		"a:advice:m:s":                             "",
	} {
		if size, _, err := HealthyPrefix(strings.NewReader(madeUp(story))); err != nil || int(size) != len(madeUp(want)) {
			t.Errorf("%s gives %s, %v", story, shape(madeUp(story)[:size]), err)
		}
	}
}

func FuzzRepair(f *testing.F) {
	for _, text := range []string{
		madeUp(healthyStory), madeUp("a:ask b:think:m c:call:m:x B<:segment:b:c S:summary d:ask"), codexStory, geminiStory,
		rolloutText("head stub ask 1:call -:think 7:ask no-output"), geminiStory + `{"$patch":{"updates":[{"id":"3","content":[]}],"orderIds":["4","2"]}}`,
	} {
		f.Add(text, text)
	}
	f.Fuzz(func(t *testing.T, text, recorded string) {
		for range Entries([]byte(text)) { //nolint:revive // it must not panic
		}
		var out strings.Builder
		if _, err := Repair(&out, strings.NewReader(text), RepairOptions{Recorded: readers([]string{recorded})}); err == nil && strings.Contains(verdict(t, out.String(), recorded), "error") {
			t.Fatalf("what was written does not pass: %q", out.String())
		}
	})
}

func ExampleRepair() {
	text := `{"parentUuid":null,"uuid":"a","type":"user","message":{"content":"Hello."}}` + "\n" + `{"parentUuid":"a","uu`
	faults, _ := Check(strings.NewReader(text))
	fmt.Println(faults[0].Line, faults[0].Kind)
	changes, _ := Repair(os.Stdout, strings.NewReader(text), RepairOptions{})
	fmt.Println(changes[0].What)
	// Output:
	// 2 torn-line
	// {"parentUuid":null,"uuid":"a","type":"user","message":{"content":"Hello."}}
	// set aside 21 bytes of no whole record
}
