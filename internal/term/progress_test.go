package term

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestABarIsRedrawnInPlaceAndMakesWayForAWarning(t *testing.T) {
	var out strings.Builder
	bar := &Progress{out: &out, screen: Screen{Terminal: true, Width: 50}, label: "Lake", unit: Items}
	start := time.Unix(1e9, 0)
	bar.setAt(start, 0, 2000)
	bar.setAt(start.Add(redrawInterval/2), 1, 2000)
	bar.setAt(start.Add(4*time.Second), 2000, 4000)
	bar.Before(func(err error) { fmt.Fprintln(&out, err) })(errors.New("oops"))
	bar.Clear()
	want := "\rLake   0% [                          ] 0 of 2,000" +
		"\rLake  50% [======       ] 2,000 of 4,000, 4s left" +
		"\r" + spaces(49) + "\roops\n"
	if out.String() != want {
		t.Errorf("got  %q\nwant %q", out.String(), want)
	}
}

func TestABarNeverReachesTheLastColumn(t *testing.T) {
	for width := 1; width < 100; width++ {
		bar := &Progress{screen: Screen{Width: width}, label: "Reading new sessions", unit: Bytes}
		for _, amounts := range [][2]int64{{0, 0}, {-1, 5}, {9, 5}, {1 << 20, 1 << 30}} {
			if line := bar.line(amounts[0], amounts[1], time.Minute); Width(line) >= width {
				t.Errorf("in %d columns: %q", width, line)
			}
		}
	}
}

func TestOnlyATerminalGetsABar(t *testing.T) {
	var out strings.Builder
	bar := &Progress{out: &out, screen: Screen{Width: 80}, unit: Bytes}
	bar.Set(1, 2)
	bar.Clear()
	if out.Len() > 0 {
		t.Errorf("a pipe gets %q", out.String())
	}
}
