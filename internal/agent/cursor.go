package agent

import "github.com/reel/reel/codec/transcript"

// Cursor is Cursor. It has no install of its own, and its sessions cannot be put back. A session's file is:
//
//	projects/PROJECT/agent-transcripts/SESSION/SESSION.jsonl
var Cursor = register(&Agent{
	Name:    "cursor",
	Title:   "Cursor",
	Dialect: transcript.Cursor,

	DirName: ".cursor",
	Folders: []string{"projects"},

	RunsHooksOf: Claude,
})
