// Package cursor gives a reader of a ring a name and a position that survives
// restarts.
//
// A cursor holds the ring's space: a frame is released only when every cursor has
// durably committed it. A passive cursor holds nothing, and can be lapped. A
// cursor belongs to one goroutine of one process at a time, and a kernel lock
// keeps a second one out.
//
// # Layout
//
// A cursor is the file RING.NAME.cursor beside its ring. It has two slots in
// separate disk blocks, written in turn, so a torn write leaves the position before
// it. The valid slot with the higher count wins. Integers are little-endian.
//
//	0          8         12      16      24       40    48
//	| REELCURS | version | flags | count | log id | seq | xxhash of the above |
package cursor
