package ring

import (
	"errors"
	"os"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/sys/unix"
)

const (
	setFileLock = unix.F_OFD_SETLK
	getFileLock = unix.F_OFD_GETLK

	// quietWrites lets a quiet writer go through the file: a write is at once in every mapping of it.
	quietWrites = true

	futexWait = 0
	futexWake = 1
)

// bootID differs after every reboot. It is 0 if the kernel does not say.
func bootID() uint64 {
	fd, err := unix.Open("/proc/sys/kernel/random/boot_id", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0
	}
	var b [64]byte
	n, err := unix.Read(fd, b[:])
	if unix.Close(fd) != nil || err != nil || n == 0 {
		return 0
	}
	return xxhash.Sum64(b[:n])
}

func preallocate(f *os.File, sizeBytes int64) error {
	for {
		if err := unix.Fallocate(int(f.Fd()), 0, 0, sizeBytes); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

func (r *Ring) syncFile() error {
	return r.control(func(fd uintptr) error { return unix.Fdatasync(int(fd)) })
}

func (r *Ring) syncState() error { return unix.Msync(r.mapping[:spareOffset], unix.MS_SYNC) }

// populate is a hint: a kernel before 5.14 refuses it, and pages then fault one by one.
// Like those faults it keeps its goroutine's processor, which Go would otherwise hand to another thread each time.
func populate(b []byte) {
	_, _, _ = unix.RawSyscall(unix.SYS_MADVISE, uintptr(unsafe.Pointer(unsafe.SliceData(b))), uintptr(len(b)), unix.MADV_POPULATE_WRITE)
}

// adviseHuge is a hint too. It needs a file system with large folios, and holds for pages that are not yet cached.
func adviseHuge(b []byte) { _ = unix.Madvise(b, unix.MADV_HUGEPAGE) }

// sleepOn waits while word holds value, and reports false if the time ran out.
func (*Ring) sleepOn(word *atomic.Uint32, value uint32, limit time.Duration) (woken bool) {
	timeout := unix.NsecToTimespec(int64(limit))
	_, _, errno := unix.Syscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWait, uintptr(value),
		uintptr(unsafe.Pointer(&timeout)), 0, 0)
	return errno != unix.ETIMEDOUT
}

// wake wakes up to so many of those who sleep on word, oldest first, and reports whether there were any.
func (*Ring) wake(word *atomic.Uint32, sleepers int) (anyone bool) {
	woken, _, errno := unix.RawSyscall(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWake, uintptr(sleepers))
	return errno == 0 && woken > 0
}
