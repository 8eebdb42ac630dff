package transcript

import (
	"fmt"
)

// addCodexUsage is given every record, after its other entries have been added.
func addCodexUsage(kind string, payload *Object, into *Record) {
	if kind != "event_msg" || payload.Text("type") != "token_count" {
		return
	}
	info := payload.Get("info")
	last := info.Get("last_token_usage")
	if !last.IsObject() {
		return
	}
	total := info.Get("total_token_usage")
	cached := last.Get("cached_input_tokens").Int()
	usage := into.Add(Usage, "")
	usage.MessageID = fmt.Sprintf("%d-%d-%d", total.Get("input_tokens").Int(), total.Get("cached_input_tokens").Int(), total.Get("output_tokens").Int())
	usage.ForkKey = usage.MessageID
	usage.ForkKeyPerTurn = true
	usage.Tokens = Tokens{Input: last.Get("input_tokens").Int() - cached, Output: last.Get("output_tokens").Int(), CacheRead: cached}
}
