package render

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAnExcerptIsShortAndKeepsBothEnds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var b strings.Builder
		for _, n := range rapid.SliceOfN(rapid.IntRange(0, 900), 0, 30).Draw(t, "lines") {
			b.WriteString(strings.Repeat("é", n) + "\n")
		}
		text := "first" + b.String() + "last"
		got := Document{}.excerpt(text, textLines)
		head, rest, cut := strings.Cut(got, "\n[… ")
		_, tail, _ := strings.Cut(rest, "]\n")
		if !cut && got != text || !strings.HasPrefix(text, head) || !strings.HasSuffix(text, tail) || !strings.HasPrefix(got, "first") || !strings.HasSuffix(got, "last") {
			t.Fatalf("the ends differ: %q", got)
		}
		if len(got) > (textLines+1)*lineBytes || strings.Count(got, "\n") > textLines+2 || (Document{Full: true}).excerpt(text, textLines) != text {
			t.Fatalf("too long, or not whole with Full: %q", got)
		}
	})
}
