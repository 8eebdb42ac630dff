package term

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
)

func jsonText(t *testing.T, value any) string {
	t.Helper()
	var out strings.Builder
	if err := WriteJSON(&out, value); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestJSONEscapesControlsAndLeavesProse(t *testing.T) {
	got := jsonText(t, []any{"\x1b\x7f\u009b\u202e <é日👩\u200d💻>", json.RawMessage("{\n\"\u0085\": \"\x9b\"}")})
	want := `["\u001b\u007f\u009b\u202e <é日` + "👩\u200d💻" + `>",{"\u0085":"\ufffd"}]` + "\n"
	if got != want {
		t.Errorf("got %s want %s", got, want)
	}
}

func TestAnyJSONLineIsInertAndKeepsItsValue(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		text := hostileText(random)
		want := string([]rune(text)) // JSON has U+FFFD for each byte that is not UTF-8
		quoted, err := json.Marshal(text)
		if err != nil {
			t.Fatal(err)
		}
		for _, written := range []string{
			jsonText(t, map[string]string{text: text}),
			jsonText(t, map[string]json.RawMessage{text: quoted}),
			string(jsonObject([]Column{{Name: text}}, []Value{{Text: "\t" + string(quoted) + "\r\n", Valid: true}})),
		} {
			line, ended := strings.CutSuffix(written, "\n")
			if !ended || actsOnATerminal(line) {
				t.Fatalf("%q gives %q", text, written)
			}
			var got map[string]string
			err := json.Unmarshal([]byte(line), &got)
			if value, found := got[want]; err != nil || !found || value != want {
				t.Fatalf("%q comes back as %q: %v", text, got, err)
			}
		}
	}
}
