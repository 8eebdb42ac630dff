package transcript

import (
	"cmp"
	"strconv"
	"strings"
)

// Lineage finds a base in a paginated rollout, which a revert or a fork starts without copying anything.
func (codexDialect) Lineage(header *Object, _ string) Lineage {
	if header.Text("type") != "session_meta" {
		return Lineage{}
	}
	meta := objectOf(header.Get("payload"))
	base := meta.Get("history_base")
	return Lineage{
		Base:        base.Get("thread_id").Str, // the id of a rollout, despite its name
		BaseBytes:   max(base.Get("end_byte_offset").Int(), 0),
		BaseRecords: max(base.Get("end_ordinal_exclusive").Int(), 0),
		ForkedFrom:  meta.Text("forked_from_id"),
		Parent:      cmp.Or(meta.Text("parent_thread_id"), meta.Get("source").Get("subagent.thread_spawn.parent_thread_id").Str),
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

// codexHistoryStart is the ordinal in a subagent's header at which its copy of its parent's history ends.
const codexHistoryStart = "subagent_history_start_ordinal"

func (codexDialect) MemoHints() []string { return []string{codexHistoryStart} }

// isCodexInherited keeps that ordinal as the memo, until it is reached.
func isCodexInherited(payload *Object, into *Record) bool {
	if start := payload.Get(codexHistoryStart).Int(); start > 0 && into.Memo == "" {
		into.Memo = strconv.FormatInt(start, 10)
		return false
	}
	start, _ := strconv.ParseInt(into.Memo, 10, 64)
	if into.Ordinal >= start {
		into.Memo = ""
	}
	return into.Memo != ""
}

func (codexDialect) NamesFile() string { return "session_index.jsonl" }

func (codexDialect) ParseName(record *Object) Naming {
	return Naming{Session: record.Text("id"), Name: record.Text("thread_name"), Time: record.Time("updated_at")}
}
