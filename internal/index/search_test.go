package index

import (
	"strings"
	"testing"

	"github.com/reel/reel/internal/session"
)

func TestMatching(t *testing.T) {
	long := strings.Repeat("é", 40)
	for _, test := range []struct {
		query string
		text  session.Text
		want  string
	}{
		{"CAFÉ", session.Text{Body: "a café!"}, "a «café»!"},
		{"a.c", session.Text{Body: "abc"}, ""},
		{"x", session.Text{Body: long + "ax" + long}, long[:48] + "a«x»" + long[:50]},
		{`"hi"`, session.Text{Body: `{"command":"say \"hi\""}`, IsData: true}, `say «"hi"»`},
		{"command", session.Text{Body: `{"command":"ls"}`, IsData: true}, ""},
		{"user", session.Text{Body: `{"type":"user","n":1}`, IsData: true, Kind: session.RecordText}, ""},
		{"user", session.Text{Body: `{"type":"x","note":"user"}`, IsData: true, Kind: session.RecordText}, "«user»"},
	} {
		m, err := newMatcher(test.query)
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		if hit, found := m.match(test.text); found {
			got = hit.Before + "«" + hit.Match + "»" + hit.After
		}
		if got != test.want || got != "" && !m.mayMatch([]byte(test.text.Body)) {
			t.Errorf("%q in %q gives %q, want %q", test.query, test.text.Body, got, test.want)
		}
	}
}
