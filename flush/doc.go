// Package flush carries frames from a ring to sinks.
//
// Each [Sink] is driven by a [Loop] with a cursor of its own, so a sink that is
// slow or down delays no other. A loop reads a [Log]: the ring while a frame is
// hot, and a cold copy after that. The sink that keeps the cold copy holds the
// ring's space, and the others can be passive. [Feed] catches a sink up once, with no cursor.
//
// A sink gets only synced frames. The sink is made durable first, then its cursor,
// and only then is space released. After a restart or an error, the sink's own
// position wins over its cursor, so it holds each frame once.
//
// A [Preparer] does a sink's work on the processor while the loop still reads and syncs.
//
// Frames are any bytes. [Frame.Event] is for sinks of Reel's events. Package
// flushtest checks a sink against this contract.
//
// A Loop and a [Reader] each belong to one goroutine, but for [Loop.Nudge].
package flush
