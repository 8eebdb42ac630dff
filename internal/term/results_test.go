package term

import (
	"strings"
	"testing"
)

func printed(t *testing.T, format Format, screen Screen, rows ...[2]string) string {
	var out strings.Builder
	w, err := NewResults(&out, screen, format)
	if err != nil {
		t.Fatal(err)
	}
	w.Begin([]Column{{Name: "=text", Cut: CutEnd}, {Name: "n", Number: true}})
	for _, row := range rows {
		if err := w.Row([]Value{{strings.TrimPrefix(row[0], "NULL"), row[0] != "NULL"}, {row[1], true}}); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.End(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestFormats(t *testing.T) {
	for _, test := range []struct {
		format Format
		screen Screen
		rows   [][2]string
		want   string
	}{
		{FormatTable, Screen{}, [][2]string{{"日本", "5"}, {"\x1b[2J\n", "-12"}, {"NULL", "0"}},
			"=text        n\n---------  ---\n日本         5\n\\x1b[2J\\n  -12\nNULL         0\n"},
		{FormatTable, Screen{Terminal: true, Width: 16}, [][2]string{{strings.Repeat("日", 500), "12"}},
			"=text          n\n------------  --\n日日日日日…   12\n"},
		{FormatCSV, Screen{}, [][2]string{{"=1+1", "-1"}, {" \u200b@x", "2"}, {"\t", "3"}, {"a;=b", "4"}, {"", "5"}, {"NULL", "6"}, {"a-\"b\"\n", "7"}},
			"'=text,n\n'=1+1,-1\n' \u200b@x,2\n\"'\t\",3\n\"a;=b\",4\n\"\",5\n,6\n\"a-\"\"b\"\"\n\",7\n"},
		{FormatCSV, Screen{Terminal: true}, [][2]string{{"a\x1b[2J", "1"}}, "'=text,n\na\\x1b[2J,1\n"},
		{FormatJSON, Screen{}, [][2]string{{"[\"é\u009b\U000e0041\",\n1]", "NaN"}, {"NULL", "1"}},
			`{"=text":["é\u009b\udb40\udc41",1],"n":"NaN"}` + "\n" + `{"=text":null,"n":1}` + "\n"},
	} {
		if got := printed(t, test.format, test.screen, test.rows...); got != test.want {
			t.Errorf("%s:\n%q, want\n%q", test.format, got, test.want)
		}
	}
}

func TestATableKeepsWhatComesAfterItsFirstBatch(t *testing.T) {
	rows := append(make([][2]string, batchRows+5), [2]string{"longer than the rest", "123"})
	if got := printed(t, FormatTable, Screen{}, rows...); strings.Count(got, "\n") != len(rows)+2 || !strings.HasSuffix(got, "\nlonger than the rest  123\n") {
		t.Errorf("%d lines that end in %q", strings.Count(got, "\n"), got[len(got)-40:])
	}
}
