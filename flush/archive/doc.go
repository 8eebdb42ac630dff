// Package archive keeps one log's events in standard Avro container files.
//
// A segment is named by its first sequence number. Only the newest one grows, and
// none is edited in place. A torn tail seals its segment, and the
// log goes on in a new one: Avro readers stop at the tear, so blocks appended after
// it would be lost to them.
//
//	| Obj\x01 | metadata | marker | count, size, zstd data | marker | ...
//
// Each block is one zstd frame with a checksum. A write makes blocks of up to 2 MiB of events,
// and [Archive.Repack] later joins them into ones of about 8 MiB. Damage costs the block that it hits and no other.
//
// The index, in a folder of its own, says which frames and sessions each block
// holds. It is a cache: readers scan what it lacks, and a writer rebuilds it.
//
// [Archive.Check] finds damage, and [Archive.Replace] writes a segment again with
// other copies of its frames, under the same numbers.
//
// The caller must see to it that a log has one [Writer] at a time. Any number of
// [Reader] values may read beside it. Each belongs to one goroutine.
package archive
