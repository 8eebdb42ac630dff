package main

import (
	"bytes"
	"fmt"
	"time"

	"github.com/reel/reel/bench/load"
)

const promptBytes = 500

// conversation is a made-up Claude Code transcript, whose lines are prompts of promptBytes each.
type conversation struct {
	session string
	lines   int
}

// text returns the lines from that one on.
func (c conversation) text(from int) (text []byte) {
	for n := from; n < c.lines; n++ {
		at := time.Date(2026, 1, 1, 0, 0, n, 0, time.UTC).Format(time.RFC3339)
		start := fmt.Sprintf(`{"type":"user","sessionId":%q,"uuid":"u%d","parentUuid":"u%d","timestamp":%q,"message":{"role":"user","content":"`,
			c.session, n, n-1, at)
		text = fmt.Appendf(text, "%s%s\"}}\n", start, bytes.TrimSpace(load.Text(promptBytes-len(start)-3, uint64(n))))
	}
	return text
}
