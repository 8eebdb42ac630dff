package ring

import (
	"os"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/sys/unix"
)

const (
	setFileLock = 90 // F_OFD_SETLK in <sys/fcntl.h>
	getFileLock = 92 // F_OFD_GETLK

	// quietWrites is false since no page is huge here.
	quietWrites = false

	maxNap = 20 * time.Millisecond
)

// bootID differs after every reboot. It is 0 if the kernel does not say.
func bootID() uint64 {
	id, err := unix.Sysctl("kern.bootsessionuuid")
	if err != nil {
		return 0
	}
	return xxhash.Sum64String(id)
}

func allocate(f *os.File, sizeBytes int64) error {
	request := unix.Fstore_t{Flags: unix.F_ALLOCATEALL, Posmode: unix.F_PEOFPOSMODE, Length: sizeBytes}
	if err := unix.FcntlFstore(f.Fd(), unix.F_PREALLOCATE, &request); err != nil {
		return err
	}
	return f.Truncate(sizeBytes)
}

func (r *Ring) syncFile() error  { return r.syncPart(r.mapping) }
func (r *Ring) syncState() error { return r.syncPart(r.mapping[:spareOffset]) }

// syncPart ends with F_FULLFSYNC, which File.Sync uses: nothing less reaches the disk.
func (r *Ring) syncPart(b []byte) error {
	if err := unix.Msync(b, unix.MS_SYNC); err != nil {
		return err
	}
	return r.file.Sync()
}

func populate([]byte) {}

func adviseHuge([]byte) {}

// sleepOn waits while word holds value, and reports false if the time ran out.
// Pure Go cannot reach macOS's shared futex, so it naps, longer each time.
func sleepOn(word *atomic.Uint32, value uint32, limit time.Duration) (woken bool) {
	for nap := 50 * time.Microsecond; limit > 0 && word.Load() == value; nap = min(2*nap, maxNap) {
		time.Sleep(min(nap, limit))
		limit -= nap
	}
	return word.Load() != value
}

func wake(*atomic.Uint32, int) {}
