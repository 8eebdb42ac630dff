// Package transcript cuts, reads, checks and repairs an agent's JSONL transcript. It
// knows Claude Code, Codex and Gemini CLI, and touches neither files nor rings.
//
// A frame is an exact run of the input's bytes, and the frames tile the input. A
// frame ends only where no tool call waits for its result, no result for its call,
// and no compaction boundary for its summary, so each boundary is a safe place to
// cut a conversation:
//
//	| prompt | text | call A, call B, result A, result B | text | call C ...
//	  whole    whole  whole                                whole  provisional
//
// Unknown records, damaged lines and other JSONL pass through, a line to a frame.
//
// [Entries] gives the prompts, replies and calls in any run of lines. [Check] names
// what would stop a resume, and [Repair] mends it, from earlier copies where it can.
//
// A [Cutter] belongs to one goroutine. The functions are safe concurrently.
package transcript
