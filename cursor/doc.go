// Package cursor gives a reader of a ring a name and a position that survives
// restarts.
//
// # Usage
//
//	c, err := cursor.Open(r, "mailer", cursor.Options{})
//	defer c.Close()
//	for frame, err := range c.Follow(ctx) { // from after the last commit
//		send(frame.Payload)
//		if frame.Seq%1000 == 0 {
//			err = c.Commit(frame.Seq)
//		}
//	}
//
// A cursor holds the ring's space: a frame is released only when every cursor has
// durably committed it. A passive cursor holds nothing, and can be lapped. A
// cursor belongs to one goroutine of one process at a time, and a kernel lock
// keeps a second one out.
//
// # How often to commit
//
// A commit waits for the disk up to three times: for the ring's frames, for the position,
// and for the space that it frees. That takes about a millisecond on an SSD, for one frame as for
// a million. So a reader that commits every frame handles about a thousand a second.
//
// Commit once a second or so, and before a quarter of the ring has been read, or writers will find
// it full. After a crash the reader gets the frames since its last commit again, and loses none.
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
