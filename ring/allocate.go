package ring

import (
	"errors"
	"os"
	"syscall"
)

// zeroChunkBytes is how much writeZeros writes at a time.
const zeroChunkBytes = 1 << 20

// allocate gives an empty file its length, and disk blocks for all of it. A store to
// a hole on a full disk would be a memory fault later.
//
// A copy-on-write file system, such as APFS, needs a new block for each rewrite all
// the same. There a full disk can still fail an append or a sync.
func allocate(f *os.File, sizeBytes int64) error {
	err := preallocate(f, sizeBytes)
	// Some file systems answer EINVAL for a call that they lack.
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL) {
		return writeZeros(f, sizeBytes)
	}
	return err
}

// writeZeros leaves the file's offset where it is.
func writeZeros(f *os.File, sizeBytes int64) error {
	zeros := make([]byte, zeroChunkBytes)
	for offset := int64(0); offset < sizeBytes; offset += zeroChunkBytes {
		chunk := zeros[:min(zeroChunkBytes, sizeBytes-offset)]
		if _, err := f.WriteAt(chunk, offset); err != nil {
			return err
		}
	}
	return nil
}
