package term

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
)

const (
	redrawInterval           = 100 * time.Millisecond
	minBarWidth, maxBarWidth = 10, 30
	// assumedWidth is for a terminal that does not tell its own.
	assumedWidth = 80
)

// Unit writes an amount of work for a person.
type Unit func(amount int64) string

// The units.
var (
	Bytes Unit = Size
	Items Unit = humanize.Comma
)

// Progress is a bar on stderr. It prints nothing unless that is a terminal, and nothing before the first Set.
//
//	bar := term.NewProgress("Importing", term.Bytes)
//	defer bar.Clear()
//	err := work(bar.Set, bar.Before(warn))
type Progress struct {
	out    io.Writer
	screen Screen
	label  string
	unit   Unit

	mu      sync.Mutex
	began   time.Time
	drawnAt time.Time
	// drawnWidth is 0 while the bar is not on the screen.
	drawnWidth int
}

// NewProgress returns a bar that is not drawn yet.
func NewProgress(label string, unit Unit) *Progress {
	return &Progress{out: os.Stderr, screen: ScreenOf(os.Stderr), label: Escape(label), unit: unit}
}

// Set says how much of the work is done. It is cheap to call often, and the total may change.
func (p *Progress) Set(done, total int64) {
	if p.screen.Terminal {
		p.setAt(time.Now(), done, total)
	}
}

// Clear takes the bar off the screen, until the next Set. Call it before printing anything else.
func (p *Progress) Clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
}

// Before returns warn, made to clear the bar first. Warn must not use the bar.
func (p *Progress) Before(warn func(error)) func(error) {
	return func(err error) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.erase()
		warn(err)
	}
}

func (p *Progress) setAt(now time.Time, done, total int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.began.IsZero() {
		p.began = now
	}
	if p.drawnWidth > 0 && now.Sub(p.drawnAt) < redrawInterval {
		return
	}
	line := Pad(p.line(done, total, now.Sub(p.began)), p.drawnWidth)
	fmt.Fprint(p.out, "\r"+line) // a bar that cannot be drawn is no failure
	p.drawnAt = now
	p.drawnWidth = Width(line)
}

func (p *Progress) erase() {
	if p.drawnWidth > 0 {
		fmt.Fprint(p.out, "\r"+spaces(p.drawnWidth)+"\r")
	}
	p.drawnWidth = 0
}

// line stays short of the last column. Some terminals wrap there, and each redraw would then take a new line.
func (p *Progress) line(done, total int64, elapsed time.Duration) string {
	room := cmp.Or(p.screen.Width, assumedWidth) - 1
	total = max(total, done)
	fraction := float64(max(done, 0)) / float64(max(total, 1))

	start := fmt.Sprintf("%s %3d%% ", p.label, int(100*fraction))
	end := p.unit(done) + " of " + p.unit(total)
	if fraction > 0 && elapsed >= time.Second {
		left := time.Duration(float64(elapsed) * (1 - fraction) / fraction)
		end += ", " + left.Round(time.Second).String() + " left"
	}
	barWidth := min(room-Width(start+"[] "+end), maxBarWidth)
	if barWidth < minBarWidth {
		return Cut(start+end, room)
	}
	filled := strings.Repeat("=", int(fraction*float64(barWidth)))
	return start + "[" + Pad(filled, barWidth) + "] " + end
}
