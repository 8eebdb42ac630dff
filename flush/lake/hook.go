package lake

import (
	"cmp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/reel/reel/codec"
)

// maxHookDuration keeps a call's start within the times that a row can have.
const maxHookDuration = 365 * 24 * time.Hour

// addHook makes a call visible before its transcript is captured, which is only
// at the end of a turn. One without an id could not be told from the transcript's.
func (b *batch) addHook(e *codec.Event) {
	name := strings.ToLower(e.Name) // Cursor's are in camel case
	ended, failed := name == "posttooluse", name == "posttoolusefailure"
	if !ended && !failed && name != "pretooluse" {
		return
	}
	payload := gjson.Parse(strings.TrimPrefix(string(e.Payload), "\ufeff")).Map()
	c := call{source: source{event: e, time: e.Time}, id: payload["tool_use_id"].Str, tool: payload["tool_name"].Str, input: payload["tool_input"].String()}
	if c.id == "" {
		return
	}
	if ended || failed {
		c.isError, c.result = failed, cmp.Or(payload["tool_response"].String(), payload["tool_output"].String(), payload["error"].String())
		if took := payload["duration_ms"]; took.Type == gjson.Number && took.Num >= 0 && took.Num <= float64(maxHookDuration.Milliseconds()) {
			c.durationMillis, c.time = took.Int(), e.Time.Add(-time.Duration(took.Int())*time.Millisecond)
		}
	}
	b.addCall(c)
}
