// Package epitaph keeps compaction summaries, each once, as Markdown files.
//
// A file is named by a hash of the summary and its record's id, so no repeat,
// fork or rewrite gives a second one, and no recorded text chooses a name:
//
//	---
//	format: reel-epitaph-1
//	id: "4be0643f1d98573b"
//	session: "0e5a…"
//	time: "2026-03-01T09:30:00Z"
//	trigger: "auto"
//	…
//	---
//
// A notice and the summary, as a code block, follow. Any number of goroutines and
// processes may write to one folder.
package epitaph
