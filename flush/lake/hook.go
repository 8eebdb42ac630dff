package lake

import (
	"time"

	"github.com/tidwall/gjson"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/codec/transcript"
)

// maxHookDuration keeps a call's start within the times that a row can have.
const maxHookDuration = 365 * 24 * time.Hour

// addHook makes a call visible before its transcript is captured, which is only
// at the end of a turn. One without an id could not be told from the transcript's.
func (b *batch) addHook(e *codec.Event) {
	entries := transcript.HookEntries(e.Name, e.Payload)
	if len(entries) == 0 || entries[0].CallID == "" {
		return
	}
	c := call{source: source{event: e, time: e.Time}, id: entries[0].CallID, tool: entries[0].Tool, input: entries[0].Text}
	if result := entries[len(entries)-1]; result.Kind == transcript.Result {
		c.isError = result.Failed
		c.result = result.Text
		if took := gjson.GetBytes(e.Payload, "duration_ms"); took.Type == gjson.Number && took.Num >= 0 && took.Num <= float64(maxHookDuration.Milliseconds()) {
			c.durationMillis = took.Int()
			c.time = e.Time.Add(-time.Duration(took.Int()) * time.Millisecond)
		}
	}
	b.addCall(c)
}
