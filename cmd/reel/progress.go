package main

import (
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// progress is a bar on stderr, if that is a terminal.
type progress struct {
	title   string
	visible bool
	bar     *progressbar.ProgressBar
}

func newProgress(title string) *progress {
	return &progress{title: title, visible: term.IsTerminal(int(os.Stderr.Fd()))}
}

func (p *progress) set(doneBytes, totalBytes int64) {
	if !p.visible {
		return
	}
	if p.bar == nil {
		p.bar = progressbar.NewOptions64(max(totalBytes, 1), progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(p.title),
			progressbar.OptionShowBytes(true), progressbar.OptionUseIECUnits(true), progressbar.OptionThrottle(100*time.Millisecond),
			progressbar.OptionSetRenderBlankState(true), progressbar.OptionClearOnFinish())
	}
	_ = p.bar.Set64(doneBytes) // a bar that cannot be drawn is no failure
}

func (p *progress) finish() {
	if p.bar != nil {
		_ = p.bar.Finish()
	}
}

// before returns warn, made to clear the bar's line first.
func (p *progress) before(warn func(error)) func(error) {
	return func(err error) {
		if p.bar != nil {
			_ = p.bar.Clear()
		}
		warn(err)
	}
}
