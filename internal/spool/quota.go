package spool

import (
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/reel/reel/ring/durable"
)

const (
	// tallyName has a byte for each block that overflow files may use. Appends to
	// it need no lock, and it is never too low, since only a recount lowers it.
	tallyName = "overflow.tally"
	// fullName has the folder's stamp at the last recount that found the limit reached.
	fullName = "overflow.full"

	blockBytes = 4096
)

// ErrOverflowLimit reports that overflow files use all the disk that they may.
var ErrOverflowLimit = errors.New("overflow files are at their limit")

func blocks(sizeBytes int64) int64 { return (sizeBytes + blockBytes - 1) / blockBytes }

// reserve counts a new overflow file against the limit. Listing the folder takes
// as long as it is large, so that is done only when the tally says that it is full.
func (s Spool) reserve(sizeBytes, limitBytes int64) error {
	tally, info, err := durable.OpenRegular(s.path(tallyName), os.O_WRONLY|os.O_CREATE|os.O_APPEND)
	if err != nil {
		return err
	}
	defer tally.Close()
	used := info.Size()
	room := blocks(limitBytes) - blocks(sizeBytes)
	if used > room && !s.knownFull() {
		stamp := s.folderStamp()
		used, err = s.overflowBlocks()
		if err == nil {
			err = tally.Truncate(used)
		}
		if err != nil {
			return err
		}
		if used > room {
			_ = s.writeNote(fullName, stamp) // without it, the next writer counts again
		}
	}
	if used > room {
		return fmt.Errorf(`%s: %w of %d KiB; run "reel flush", or raise overflow.limit`, s, ErrOverflowLimit, limitBytes>>10)
	}
	_, err = tally.Write(make([]byte, blocks(sizeBytes)))
	return err
}

// folderStamp changes whenever an overflow file comes or goes, whatever the clock does.
func (s Spool) folderStamp() string {
	info, err := os.Lstat(s.OverflowDir())
	if err != nil {
		return "none"
	}
	return strconv.FormatInt(info.ModTime().UnixNano(), 10)
}

func (s Spool) knownFull() bool {
	counted, err := s.readNote(fullName)
	return err == nil && counted == s.folderStamp()
}

func (s Spool) overflowBlocks() (used int64, err error) {
	entries, err := s.list(overflowDir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			used += blocks(info.Size())
		}
	}
	return used, err
}
