package ring

import (
	"errors"
	"os"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/sys/unix"
)

const (
	// These locks belong to the open file, as on Linux, and end with its last holder: see fcntl(2).
	setFileLock = 90 // F_OFD_SETLK in <sys/fcntl.h>
	getFileLock = 92 // F_OFD_GETLK

	// quietWrites is false since no page is huge here.
	quietWrites = false
)

// bootID differs after every reboot. It is 0 if the kernel does not say.
func bootID() uint64 {
	id, err := unix.Sysctl("kern.bootsessionuuid")
	if err != nil {
		return 0
	}
	return xxhash.Sum64String(id)
}

func preallocate(f *os.File, sizeBytes int64) error {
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

// sleepOn waits while word holds value, and reports false if the time ran out. macOS
// has a public futex only since 14.4, so the sleeper has kqueue(2) watch the file's attributes.
func (r *Ring) sleepOn(word *atomic.Uint32, value uint32, limit time.Duration) (woken bool) {
	deadline := time.Now().Add(limit)
	queue, err := unix.Kqueue() // no child inherits one
	if err == nil {
		defer unix.Close(queue)
		err = r.control(func(fd uintptr) error {
			watch := unix.Kevent_t{Ident: uint64(fd), Filter: unix.EVFILT_VNODE, Flags: unix.EV_ADD | unix.EV_CLEAR, Fflags: unix.NOTE_ATTRIB}
			_, err := unix.Kevent(queue, []unix.Kevent_t{watch}, nil, nil)
			return err
		})
	}
	// The word is read once the watch is set, so a change is either seen or announced.
	for left := limit; word.Load() == value && left > 0; left = time.Until(deadline) {
		if err != nil && !errors.Is(err, unix.EINTR) { // out of descriptors, perhaps
			time.Sleep(min(left, livenessInterval))
			continue
		}
		timeout := unix.NsecToTimespec(int64(left))
		_, err = unix.Kevent(queue, nil, make([]unix.Kevent_t, 1), &timeout)
	}
	return word.Load() != value
}

// wake touches the file, which every sleeper sees. One that misses it comes back at its limit. It cannot tell whether there were any.
func (r *Ring) wake(*atomic.Uint32, int) (anyone bool) {
	_ = r.control(func(fd uintptr) error { return unix.Futimes(int(fd), nil) })
	return false
}
