package transcript

import (
	"cmp"
	"fmt"

	"github.com/tidwall/gjson"
)

// addCodexUsage is given every record, after its other entries have been added.
func addCodexUsage(kind string, payload *Object, into *Record) {
	if kind == "event_msg" {
		kind = payload.Text("type")
	}
	switch kind {
	case "task_started", "turn_started": // a compaction can come before the turn's context
		into.Add(Settings, "").Turn = payload.Text("turn_id")
	case "thread_settings_applied":
		into.Add(Settings, "").Request.Tier = cmp.Or(payload.Get("thread_settings").Get("service_tier").Str, "default")
	case "token_usage_record":
		addCodexResponse(payload, into)
	case "token_count":
		addCodexCount(payload.Get("info"), into)
	case "compacted":
		if id := payload.Text("compaction_response_id"); id != "" {
			reference := into.Add(Usage, "")
			reference.MessageID = id
			reference.Request = Request{Kind: CompactionRequest, Basis: ByReference}
		}
	}
}

// addCodexResponse reads what later versions write for each response, even one that the running totals leave out.
func addCodexResponse(record *Object, into *Record) {
	if e := addCodexTokens(record.Get("usage"), ByResponse, into); e != nil {
		e.Model = record.Text("model")
		e.MessageID = record.Text("response_id")
		e.Key = codexTotals(record.Get("thread_token_usage")) + "/" + e.MessageID
	}
}

// addCodexCount reads an event that comes after each response, and again whenever the rate limits change.
func addCodexCount(info gjson.Result, into *Record) {
	if e := addCodexTokens(info.Get("last_token_usage"), ByTotals, into); e != nil {
		e.Key = codexTotals(info.Get("total_token_usage")) + "/" + e.ForkKey
	}
}

// addCodexTokens returns nil if nothing was used, as in the count that only gives the context's size after a compaction.
func addCodexTokens(usage gjson.Result, basis Basis, into *Record) *Entry {
	tokens := Tokens{
		Output:     usage.Get("output_tokens").Int(),
		CacheRead:  usage.Get("cached_input_tokens").Int(),
		CacheWrite: usage.Get("cache_write_input_tokens").Int(),
	}
	tokens.Input = max(usage.Get("input_tokens").Int()-tokens.CacheRead-tokens.CacheWrite, 0)
	if tokens == (Tokens{}) {
		return nil
	}
	e := into.Add(Usage, "")
	e.Tokens = tokens
	e.Request.Basis = basis
	e.ForkKey = fmt.Sprintf("%d-%d", tokens.Context(), tokens.Output)
	e.ForkKeyPerTurn = true
	return e
}

// codexTotals returns a text that sorts as the running totals grow.
func codexTotals(totals gjson.Result) string {
	return fmt.Sprintf("%012d-%d-%d", totals.Get("input_tokens").Int(), totals.Get("cached_input_tokens").Int(), totals.Get("output_tokens").Int())
}
