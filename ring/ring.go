package ring

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/edsrzf/mmap-go"
	"golang.org/x/sys/unix"

	"github.com/reel/reel/ring/durable"
)

// Policy says what an append does when the ring is full.
type Policy int

const (
	// Fail returns ErrFull.
	Fail Policy = iota
	// Block waits until space is released.
	Block
	// Overwrite drops the oldest frames, read or not.
	Overwrite
)

// Options configure Open. The zero value opens or creates a 64 MiB ring that
// fails when full.
type Options struct {
	// SizeBytes is the space for frames in a new ring, rounded up to 4 KiB. An
	// existing ring keeps its size. A frame takes 32 bytes more than its payload,
	// rounded up to 8.
	SizeBytes int64
	// WhenFull applies to the appends made through this Ring.
	WhenFull Policy
	// LockTimeout bounds the wait for a live writer. The default is 5 seconds.
	LockTimeout time.Duration
	// BlockTimeout bounds the wait for space under Block. Zero waits until Close.
	BlockTimeout time.Duration
	// LowMemory keeps only the last few megabytes that the handle has used in the process's resident memory.
	// It costs a busy writer little, unless that never syncs.
	LowMemory bool
	// MustExist makes Open fail with fs.ErrNotExist where it would create a ring.
	MustExist bool
	// ReadOnly opens an existing ring without the right to write, as in a backup. The
	// handle takes no lock and changes no file. Appends, Sync and Release return ErrReadOnly.
	//
	// It follows live writers, unless none has opened the ring since the last reboot.
	// Then it recovers in memory, and keeps showing the ring as it was at Open.
	ReadOnly bool
}

// Ring is an open ring file.
type Ring struct {
	path     string
	options  Options
	identity identity
	file     *os.File
	info     fs.FileInfo
	mapping  mmap.MMap
	state    *state
	area     area
	owner    uint32
	pace     pace
	nap      atomic.Pointer[nap]
	closed   atomic.Bool
	// The furthest head and tail seen. Neither moves back in a file that is left alone.
	seenHead, seenTail atomic.Uint64
	rewound            atomic.Bool
	// recoveredFrom is the file's tail when a read-only handle recovered in memory, or else nil.
	recoveredFrom *position
}

// Open maps the ring at path, creating it if there is none. The path must not be
// a symbolic link. The first Open after a reboot recovers from power loss.
func Open(path string, options Options) (*Ring, error) {
	options.SizeBytes = cmp.Or(options.SizeBytes, defaultSizeBytes)
	options.LockTimeout = cmp.Or(options.LockTimeout, 5*time.Second)
	switch {
	case options.SizeBytes < 0 || options.SizeBytes > maxSizeBytes:
		return nil, fmt.Errorf("%s: ring size %d is not between 1 byte and 1 TiB", path, options.SizeBytes)
	case options.WhenFull < Fail || options.WhenFull > Overwrite:
		return nil, fmt.Errorf("%s: unknown policy %d", path, options.WhenFull)
	case binary.NativeEndian.Uint16([]byte{1, 0}) != 1:
		return nil, fmt.Errorf("%s: a ring needs a little-endian machine", path)
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	access := os.O_RDWR
	if options.ReadOnly {
		access = os.O_RDONLY
		options.MustExist = true
	}
	file, info, err := durable.OpenRegular(path, access)
	if errors.Is(err, fs.ErrNotExist) && !options.MustExist {
		err = create(path, options.SizeBytes)
		if err == nil || errors.Is(err, fs.ErrExist) {
			file, info, err = durable.OpenRegular(path, os.O_RDWR)
		}
	}
	if err != nil {
		return nil, err
	}
	r := &Ring{path: path, options: options, file: file, info: info}
	if err := r.mapFile(); err != nil {
		return nil, errors.Join(r.named(err), file.Close())
	}
	if err := r.guarded(r.join); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

func (r *Ring) mapFile() (err error) {
	r.identity, err = readIdentity(r.file, r.info.Size())
	if err != nil {
		return err
	}
	protection := mmap.RDWR
	if r.options.ReadOnly {
		protection = mmap.RDONLY
	}
	r.mapping, err = mmap.MapRegion(r.file, int(dataOffset+r.identity.sizeBytes), protection, 0, 0)
	if err != nil {
		return err
	}
	r.state = stateAt(r.mapping)
	r.area = area{bytes: r.mapping[dataOffset:], salt: r.identity.salt()}
	// Read-ahead would bring in large folios, and one small append would dirty a whole one.
	return unix.Madvise(r.mapping, unix.MADV_RANDOM)
}

func (r *Ring) join() error {
	if r.options.ReadOnly {
		return r.joinReadOnly()
	}
	if err := r.claimOwner(); err != nil {
		return err
	}
	if boot := bootID(); boot == 0 || boot != r.state.bootID.Load() {
		if err := r.locked(func() error { return r.recoverBoot(boot) }); err != nil {
			return err
		}
	}
	if r.options.WhenFull == Overwrite {
		r.state.overwrites.Store(1)
	}
	_, err := r.bounds()
	return err
}

// Close ends this handle without syncing. Calls in progress and later calls
// return ErrClosed.
func (r *Ring) Close() error {
	if r.closed.Swap(true) {
		return nil
	}
	if !r.options.ReadOnly {
		_ = r.guarded(func() error { // a truncated file has nobody left to wake
			r.notify(&r.state.frameSignal)
			r.notify(&r.state.spaceSignal)
			return nil
		})
	}
	// The addresses stay reserved, with no access, until r is collected. A call
	// that races with Close then faults into ErrClosed, and appends need no lock
	// against it.
	_, err := unix.MmapPtr(-1, 0, unsafe.Pointer(&r.mapping[0]), uintptr(len(r.mapping)),
		unix.PROT_NONE, unix.MAP_FIXED|unix.MAP_PRIVATE|unix.MAP_ANON)
	runtime.AddCleanup(r, func(m mmap.MMap) { _ = m.Unmap() }, r.mapping)
	return errors.Join(err, r.file.Close())
}

// ID returns the id of the ring's log.
func (r *Ring) ID() ID { return r.identity.id }

// Path returns the absolute path of the ring's file.
func (r *Ring) Path() string { return r.path }

// Check returns ErrReplaced or ErrTruncated if the file at the ring's path is no
// longer the one mapped. Append cannot tell without a system call, so a long-lived
// writer that never calls Sync should call Check now and then.
func (r *Ring) Check() error { return r.guarded(r.check) }

func (r *Ring) check() error {
	info, err := os.Lstat(r.path)
	switch {
	case r.closed.Load():
		return ErrClosed
	case errors.Is(err, fs.ErrNotExist), err == nil && !os.SameFile(info, r.info):
		return ErrReplaced
	case err != nil:
		return err
	}
	if info.Size() < int64(len(r.mapping)) {
		return ErrTruncated
	}
	// A file that was written over in place keeps its inode.
	if now, err := parseIdentity([identityBytes]byte(r.mapping), info.Size()); err != nil || now != r.identity {
		return cmp.Or(err, ErrReplaced)
	}
	_, err = r.bounds()
	return err
}

func (r *Ring) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", r.path, err)
}

// guarded runs f, which touches the mapping, and names the ring in its error.
func (r *Ring) guarded(f func() error) (err error) {
	defer r.catchFault(debug.SetPanicOnFault(true), &err)
	return r.named(f())
}

// catchFault, deferred, turns a memory fault in the mapping into an error.
func (r *Ring) catchFault(previous bool, err *error) {
	debug.SetPanicOnFault(previous)
	if p := recover(); p != nil {
		*err = r.faultError(p)
	}
}

func (r *Ring) faultError(panicked any) error {
	fault, ok := panicked.(interface{ Addr() uintptr })
	if !ok || fault.Addr()-uintptr(unsafe.Pointer(&r.mapping[0])) >= uintptr(len(r.mapping)) {
		panic(panicked)
	}
	if r.closed.Load() {
		return r.named(ErrClosed)
	}
	return r.named(ErrTruncated)
}

// control runs a system call on the file, which cannot be closed meanwhile.
func (r *Ring) control(call func(fd uintptr) error) error {
	conn, err := r.file.SyscallConn()
	if err != nil || conn.Control(func(fd uintptr) { err = call(fd) }) != nil {
		return ErrClosed
	}
	return err
}
