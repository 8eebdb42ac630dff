// Package transcript cuts, reads, checks and repairs what coding agents write: their transcripts,
// and the payloads of their hooks. Each agent's format is a [Dialect]. The package touches
// neither files nor rings.
//
// # Cutting
//
// A frame is an exact run of a transcript's bytes, and the frames tile the file. A
// frame ends only where no tool call waits for its result, no result for its call,
// and no compaction boundary for its summary, so each boundary is a safe place to
// cut a conversation:
//
//	| prompt | text | call A, call B, result A, result B | text | call C ...
//	  whole    whole  whole                                whole  provisional
//
// Unknown records, damaged lines and other JSONL pass through, a line to a frame.
//
// # Reading
//
// A record is one line of JSON, and an [Entry] is one thing that it says: a prompt, a reply, a call.
//
//	any run of lines  ─[Entries]───▶ Entry
//	a file, in parts  ─[Reader]────▶ Line{Entries}
//	a log's events    ─[Assembler]─▶ Line{Entries}
//
// A line's [Clue]s say what its session is called, and where it began.
//
// # Repairing
//
// [Check] names what would stop a resume, and [Repair] mends it, from earlier copies where it can.
//
// A [Cutter], a [Reader] or an [Assembler] belongs to one goroutine. The functions are safe concurrently.
package transcript
