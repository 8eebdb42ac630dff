package term

import (
	"slices"
	"testing"
)

func TestWidthsAreInColumns(t *testing.T) {
	if got := []string{Cut("日本語です", 6), Cut("abc", 3), Pad("日本", 5), Head("aé", 2)}; !slices.Equal(got, []string{"日本…", "abc", "日本 ", "a"}) {
		t.Errorf("%q", got)
	}
	if got := Wrap("three four abcdefghijk 日本語", 8); !slices.Equal(got, []string{"three", "four abc", "defghijk", " 日本語"}) {
		t.Errorf("%q", got)
	}
}
