package store

// A log that has lost its ring and its index could not tell a destroyed tail from an
// unfinished write. So the store keeps the archive's position too, as a cache.

func (l Log) endFile() SeqFile { return l.SeqFile("archive", "") }

// NoteEnd caches that the archive has been synced up to a frame.
func (l Log) NoteEnd(seq uint64) {
	_ = l.endFile().Write(seq) // without it, the index says the same
}

// notedEnd returns the last frame that the archive is known to have had, or 0.
func (l Log) notedEnd() uint64 {
	seq, _ := l.endFile().Read()
	return seq
}
