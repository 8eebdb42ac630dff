package transcript

import (
	"encoding/json"
	"fmt"
	"hash/crc64"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestCRCIsThatOfTheStandardLibrary(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	text := make([]byte, 1100)
	_, _ = random.Read(text)
	for size := range 1024 {
		b := text[size%17:][:size]
		before := random.Uint64()
		if got, want := updateCRC(before, b), crc64.Update(before, crcTable(), b); got != want {
			t.Fatalf("%d bytes give %x, want %x", size, got, want)
		}
	}
}

var jsonSamples = []string{
	`{"a":"é \"quoted\" \\","b\n":[1,-0.5e+3,true,false,null,{"c":{}},[]], "d" : "\u00e9\ud83d\ude00 and more than eight bytes\t" ,"e":0}`,
	` [ "x" , 10E2, {"k":"}]"} ] `,
	`"\\\\"`,
	`{"code":"func main() {\n\tprintln(\"a\\\\b\")\r\n}\n// and enough to fill a third block of bytes\n","x":[[1],{"y":2},"z"]}`,
}

func checkAgainstLibraries(t *testing.T, text string) {
	t.Helper()
	valid := json.Valid([]byte(text))
	if IsValidJSON([]byte(text)) != valid {
		t.Fatalf("%.200q: valid is %t to encoding/json", text, valid)
	}
	parsed := gjson.Parse(text)
	var got, want []gjson.Result
	for _, m := range objectOf(parsed).members { // this must not panic, whatever the text
		got = append(got, gjson.Result{Str: m.key}, m.value.parse())
	}
	eachElement(parsed, func(element gjson.Result) { got = append(got, gjson.Result{}, element) })
	if !valid || parsed.Type != gjson.JSON {
		return
	}
	parsed.ForEach(func(key, value gjson.Result) bool {
		want = append(want, gjson.Result{Str: key.Str}, value)
		return true
	})
	checkOutline(t, strings.Trim(text, jsonSpace))
	if len(got) != len(want) {
		t.Fatalf("%q has %v, want %v", text, got, want)
	}
	for i, g := range got {
		if w := want[i]; g.Type != w.Type || g.Raw != w.Raw || g.Str != w.Str || g.Num != w.Num || g.Index != w.Index {
			t.Fatalf("%q has %#v, want %#v", text, g, w)
		}
	}
}

// checkOutline takes valid JSON. What is read from its outline must be what a search of the text finds.
func checkOutline(t *testing.T, text string) {
	t.Helper()
	record, isRecord := new(outline).readRecord([]byte(text))
	if isRecord != (text[0] == '{') {
		t.Fatalf("%.200q: isRecord is %t", text, isRecord)
	}
	if !isRecord {
		return
	}
	line := Line{Text: []byte(text), outline: record.outline}
	if got, want := slices.Collect(line.Tokens()), slices.Collect(Tokenize(text)); !slices.Equal(got, want) {
		t.Fatalf("%.200q has the tokens %v, want %v", text, got, want)
	}
	if got, want := describe(&record), describe(&rawValue{text: text}); got != want {
		t.Fatalf("%.200q has %s, want %s", text, got, want)
	}
}

func describe(v *rawValue) string {
	text := fmt.Sprintf("%q at %d", v.str(), v.index)
	for _, m := range slices.Concat(v.object().members, v.elements()) {
		text += fmt.Sprintf("(%q: %s)", m.key, describe(&m.value))
	}
	return text
}

func TestLongStringsKeepTheirOwnText(t *testing.T) {
	var o outline
	for _, word := range []string{"one", "two"} {
		a, b := strings.Repeat(word+"\n", minKeptBytes), strings.Repeat(word+"\t", minKeptBytes)
		text := fmt.Appendf(nil, `{"a":%q,"b":%q,"c":"\n"}`, a, b)
		record, _ := o.readRecord(text)
		got := []string{record.object().Text("b")}
		for token := range (&Line{Text: text, outline: &o}).Tokens() {
			got = append(got, token.Text())
		}
		if want := []string{b, "a", a, "b", b, "c", "\n"}; !slices.Equal(got, want) {
			t.Errorf("got %.9q, want %.9q", got, want)
		}
	}
}

func TestRecordWithTooManyValuesForAnOutlineIsReadWhole(t *testing.T) {
	record, _ := new(outline).readRecord([]byte(`{"a":[` + strings.Repeat("0,", maxNodes) + `0],"b":"last"}`))
	if got := record.object().Text("b"); got != "last" {
		t.Fatalf("b is %q", got)
	}
}

// Strings are checked 32 bytes at a time, so each run of backslashes is tried across each boundary.
func TestLongStringsAreCheckedAsTheLibraryChecksThem(t *testing.T) {
	for before := range 70 {
		for backslashes := range 36 {
			for _, c := range []string{`"`, "n", "t", "r", "x", "u00e9", "u00g9", "\x1f", " ", "\xff", `n\"`} {
				text := []byte(`"` + strings.Repeat("a", before) + strings.Repeat(`\`, backslashes) + c + strings.Repeat("b", 40) + `"`)
				if IsValidJSON(text) != json.Valid(text) {
					t.Fatalf("%q: valid is %t to encoding/json", text, json.Valid(text))
				}
			}
		}
	}
}

func TestJSONIsReadAsTheLibrariesReadIt(t *testing.T) {
	for _, depth := range []int{maxJSONDepth, maxJSONDepth + 1} {
		checkAgainstLibraries(t, strings.Repeat("[", depth)+strings.Repeat("]", depth))
	}
	for _, sample := range jsonSamples {
		for at := range len(sample) {
			checkAgainstLibraries(t, sample[:at])
			for _, c := range []string{"", `"`, `\`, ",", ":", "{", "}", "[", "]", "0", "-", ".", "e", "u", " ", "\n", "\x00", "\x1f", "\xff", "#"} {
				checkAgainstLibraries(t, sample[:at]+c+sample[at:])
				checkAgainstLibraries(t, sample[:at]+c+sample[at+1:])
			}
		}
	}
}

func FuzzJSON(f *testing.F) {
	for _, sample := range jsonSamples {
		f.Add(sample)
	}
	f.Fuzz(checkAgainstLibraries)
}
