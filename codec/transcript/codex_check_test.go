package transcript

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// rollout writes a paginated rollout from words such as "ask" and "7:call". A number sets the ordinal, and "-" leaves it out.
func rollout(story string) (lines []string) {
	ordinal := 0
	for word := range strings.FieldsSeq(story) {
		number, kind, isGiven := strings.Cut(word, ":")
		if !isGiven {
			kind = word
		} else if number != "-" {
			ordinal, _ = strconv.Atoi(number)
		}
		const (
			meta  = `"session_meta","payload":{"id":"s","history_mode":"paginated"`
			item  = `"response_item","payload":{"type":`
			ended = `"event_msg","payload":{"type":"task_complete","error":{"message":"%s"}}`
		)
		line := fmt.Sprintf(`{"timestamp":"t","ordinal":%d,"type":%s}`+"\n", ordinal, map[string]string{
			"head":      meta + `}`,
			"tail":      meta + `,"history_base":{"thread_id":"b","end_ordinal_exclusive":9,"end_byte_offset":700},"more":1}`,
			"ask":       item + `"message","role":"user","content":[{"text":"Go on."}]}`,
			"say":       item + `"message","role":"assistant","content":[{"text":"Done."}]}`,
			"think":     item + `"reasoning","encrypted_content":"` + strings.Repeat("A", 80) + `"}`,
			"call":      item + `"function_call","call_id":"x"}`,
			"result":    item + `"function_call_output","call_id":"x"}`,
			"event":     `"event_msg","payload":{"type":"task_started"}`,
			"no-output": fmt.Sprintf(ended, "No tool output found for function call x."),
			"sealed":    fmt.Sprintf(ended, "The encrypted content AAA could not be verified."),
			"stub":      item,
		}[kind])
		switch {
		case kind == "stub":
			line = strings.TrimSuffix(line, "}\n") + "\n"
			ordinal--
		case number == "-":
			line = strings.Replace(line, fmt.Sprintf(`"ordinal":%d,`, ordinal), "", 1)
		}
		lines = append(lines, line)
		ordinal++
	}
	return lines
}

func rolloutText(story string) string { return strings.Join(rollout(story), "") }

func ordinalsOf(text string) string {
	var ordinals []string
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) != "" {
			ordinals = append(ordinals, gjson.Get(line, "ordinal").Raw)
		}
	}
	return strings.Join(ordinals, " ")
}

func TestWhatCodexGetsPast(t *testing.T) {
	replace := func(story, old, with string) string { return strings.Replace(rolloutText(story), old, with, 1) }
	for name, test := range map[string]struct{ text, recorded, want, ordinals string }{
		"no result":                {rolloutText("head ask call ask"), "", "warning unanswered-call", "0 1 2 3 4"},
		"a lost result":            {rolloutText("head ask call event 5:say ask"), "", "warning unanswered-call, warning skipped-ordinal", "0 1 2 3 4 5 6"},
		"an orphan":                {rolloutText("head ask result say"), "", "warning orphan-result", "0 1 2 3"},
		"a call in the base":       {rolloutText("9:tail result say"), "", "", "9 10 11"},
		"an orphan in a tail":      {rolloutText("9:tail say result"), "", "warning orphan-result", "9 10"},
		"a result first":           {rolloutText("head result call say"), "", "error pair-apart", "0 1 2 3 4"},
		"a torn write":             {rolloutText("head stub ask"), "", "warning damaged-line", "0 1"},
		"a torn recorded message":  {rolloutText("head stub 2:say"), rolloutText("head ask say"), "error damaged-line", "0 1 2"},
		"a message that was whole": {replace("head ask say", `on."}]}}`, ""), "", "error damaged-line", "0 1 2"},
		"a prompt on a torn line":  {replace("head stub ask", ":\n", ":\"me"), "", "error damaged-line", "0 1"},
		"a torn character":         {replace("head stub ask", ":\n", ":\"\xe6\n"), "", "error damaged-line", "0 1"},
		"half a character":         {replace("head ask", "Go on.", `Go on.\ud83d`), "", "error lone-surrogate", "0 1"},
		"a byte order mark":        {byteOrderMark + rolloutText("head ask"), "", "error damaged-header", "0 1"},
		"a repeat":                 {rolloutText("head ask 1:event say"), "", "warning repeated-ordinal", "0 1 2 3"},
		"a gap":                    {rolloutText("head ask 4:say"), "", "warning skipped-ordinal", "0 1 2 3 4"},
		"a recorded gap":           {rolloutText("head 2:say"), rolloutText("head ask say"), "error skipped-ordinal", "0 1 2"},
		"no ordinal":               {rolloutText("head -:ask say"), "", "warning missing-ordinal", "0 1 2"},
		"no last ordinal":          {rolloutText("head ask -:say"), "", "error missing-ordinal", "0 1 2"},
		"a recorded error":         {rolloutText("head ask call no-output"), "", "error unanswered-call, error recorded-error", "0 1 2 3 4"},
		"an error that is past":    {rolloutText("head think sealed ask say"), "", "", "0 1 2 3 4"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := verdict(t, test.text, test.recorded); got != test.want {
				t.Fatalf("got %q, want %q", got, test.want)
			}
			var out strings.Builder
			_, err := Repair(&out, strings.NewReader(test.text), RepairOptions{Recorded: readers([]string{test.recorded})})
			got := out.String()
			if err != nil || ordinalsOf(got) != test.ordinals || verdict(t, got) != "" || test.recorded != "" && got != test.recorded {
				t.Errorf("got %s, %v", got, err)
			}
		})
	}
}

func TestStrippingCodexReasoning(t *testing.T) {
	text := rolloutText("head ask think say ask sealed")
	faults, _ := Check(strings.NewReader(text))
	if len(faults) != 1 || !strings.Contains(faults[0].Effect, "--strip thinking") {
		t.Fatal(faults)
	}
	var out strings.Builder
	_, err := Repair(&out, strings.NewReader(text), RepairOptions{StripThinking: true, Recorded: readers([]string{text})})
	if got := out.String(); err != nil || strings.Contains(got, "AAA") || verdict(t, got, text) != "" || len(got) != len(text) {
		t.Error(got, err)
	}
}

func TestANewCodexHeader(t *testing.T) {
	tail := rollout("9:tail ask")
	for name, test := range map[string]struct{ text, has string }{
		"paginated":        {`{"timestamp":"t","ordi` + "\n" + rolloutText("1:ask"), `"ordinal":0,"type":"session_meta"`},
		"its base is left": {strings.Replace(tail[0], `"more":1}}`, "", 1) + tail[1], `"end_byte_offset":700`},
		"its base is lost": {tail[0][:60] + "\n" + tail[1], ""},
	} {
		var out strings.Builder
		_, err := Repair(&out, strings.NewReader(test.text), RepairOptions{Session: "s"})
		got := out.String()
		isMade := strings.Contains(got, test.has) && strings.Contains(got, `"history_mode":"paginated"`) && verdict(t, got) == ""
		if test.has == "" && !errors.Is(err, ErrUnrepairable) || test.has != "" && !isMade {
			t.Errorf("%s: %s, %v", name, got, err)
		}
	}
}

func TestRepairKeepsWhatOthersPointTo(t *testing.T) {
	for name, test := range map[string]struct {
		// The other file continues after shared, as that was before it became damaged.
		shared, damaged, rest, recorded, left string
		refused                               bool
	}{
		"a torn line":              {shared: "head stub ask say", rest: "4:stub 3:ask"},
		"a torn last line":         {shared: "head ask stub"},
		"a short stub of a record": {shared: "head stub 2:say", left: "warning skipped-ordinal"},
		"no room for a result":     {shared: "head ask call ask", refused: true},
		"no new ordinals":          {shared: "head ask 1:say", refused: true},
		"only a warning has none":  {shared: "head ask call ask", rest: "4:say -:ask", left: "warning unanswered-call"},
		"an earlier repair":        {shared: "head stub ask say", damaged: "head ask say"},
		"a line was lost":          {shared: "head ask say", damaged: "head 2:say", rest: "3:event ask", recorded: "head ask say"},
	} {
		t.Run(name, func(t *testing.T) {
			shared := rollout(test.shared)
			records := slices.DeleteFunc(slices.Clone(shared), func(line string) bool { return !gjson.Valid(line) })
			end := gjson.Get(records[len(records)-1], "ordinal").Int() + 1
			dependent := Lineage{Base: "s", BaseBytes: int64(len(strings.Join(shared, ""))), BaseRecords: end}
			if test.damaged != "" {
				shared = rollout(test.damaged)
			}
			text := strings.Join(shared, "") + rolloutText(test.rest)
			options := RepairOptions{Dependents: []Lineage{dependent}, Recorded: readers([]string{rolloutText(test.recorded)})}
			var out, again strings.Builder
			changes, err := Repair(&out, strings.NewReader(text), options)
			got := out.String()
			if test.refused != errors.Is(err, ErrUnrepairable) || test.refused != (got == "") {
				t.Fatal(got, err)
			}
			if test.refused {
				return
			}
			kept := slices.DeleteFunc(slices.Collect(strings.Lines(got[:dependent.BaseBytes])), func(line string) bool { return strings.TrimSpace(line) == "" })
			if len(changes) == 0 || !slices.Equal(kept, records) || got[dependent.BaseBytes-1] != '\n' || verdict(t, got) != test.left {
				t.Fatalf("%v gives %s", changes, got)
			}
			if more, _ := Repair(&again, strings.NewReader(got), options); len(more) > 0 {
				t.Errorf("a second repair gives %v", more)
			}
		})
	}
}

func TestRepairKeepsTheOffsetsInCodexsIndex(t *testing.T) {
	text := rolloutText("head stub ask say")
	if got := repaired(t, text); strings.Index(got, "Done.") != strings.Index(text, "Done.") {
		t.Error(got)
	}
	changes, _ := Repair(&strings.Builder{}, strings.NewReader(rolloutText("head call ask")), RepairOptions{})
	if !strings.Contains(fmt.Sprint(changes), "records have moved") {
		t.Error(changes)
	}
}
