package transcript

import (
	"cmp"
	"strings"
)

// Lineage finds a base in a paginated rollout, which a revert or a fork starts without copying anything.
func (codexDialect) Lineage(header *Object) Lineage {
	if header.Text("type") != "session_meta" {
		return Lineage{}
	}
	meta := objectOf(header.Get("payload"))
	base := meta.Get("history_base")
	return Lineage{
		Base:       base.Get("thread_id").Str, // the id of a rollout, despite its name
		BaseBytes:  max(base.Get("end_byte_offset").Int(), 0),
		ForkedFrom: meta.Text("forked_from_id"),
		Parent:     cmp.Or(meta.Text("parent_thread_id"), meta.Get("source").Get("subagent.thread_spawn.parent_thread_id").Str),
	}
}

// FileID reads rollout-TIME-THREAD.jsonl, or rollout-TIME-THREAD_ID.jsonl for a thread's later rollouts.
func (codexDialect) FileID(name string) string {
	const prefix = "rollout-2006-01-02T15-04-05-"
	stem, isLines := strings.CutSuffix(strings.TrimSuffix(name, ".zst"), ".jsonl")
	if !isLines || !strings.HasPrefix(stem, "rollout-") || len(stem) <= len(prefix) {
		return ""
	}
	ids := stem[len(prefix):]
	return ids[strings.LastIndexByte(ids, '_')+1:]
}
