package crash

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// operation says how a system call names its file.
type operation struct {
	name string
	// The arguments that hold a descriptor, and a path relative to it; -1 for none.
	fd, path int
	changes  bool
}

var operations = map[uint32]operation{
	unix.SYS_OPENAT: {"open", 0, 1, false}, unix.SYS_READ: {"read", 0, -1, false}, unix.SYS_PREAD64: {"pread", 0, -1, false},
	unix.SYS_FSTAT: {"fstat", 0, -1, false}, unix.SYS_NEWFSTATAT: {"stat", 0, 1, false}, unix.SYS_GETDENTS64: {"list", 0, -1, false},
	unix.SYS_LSEEK: {"seek", 0, -1, false}, unix.SYS_FLOCK: {"flock", 0, -1, false}, unix.SYS_MMAP: {"mmap", 4, -1, false},
	unix.SYS_WRITE: {"write", 0, -1, true}, unix.SYS_PWRITE64: {"pwrite", 0, -1, true}, unix.SYS_FTRUNCATE: {"truncate", 0, -1, true},
	unix.SYS_FALLOCATE: {"allocate", 0, -1, true}, unix.SYS_FSYNC: {"fsync", 0, -1, true}, unix.SYS_FDATASYNC: {"fsync", 0, -1, true},
	unix.SYS_MSYNC: {"msync", -1, -1, true}, unix.SYS_MKDIRAT: {"mkdir", 0, 1, true}, unix.SYS_UNLINKAT: {"unlink", 0, 1, true},
	unix.SYS_LINKAT: {"link", 2, 3, true}, unix.SYS_RENAMEAT: {"rename", 2, 3, true},
}

// call is a file operation that a process is about to make.
type call struct {
	operation
	file string // its path
	// handle opens the very file, even if it has been unlinked.
	handle    string
	arguments [6]uint64
}

// tracer stops the processes that it starts at each file operation, and lets a
// handler look, and fail it. One thread carries the filter, and they inherit it.
type tracer struct {
	starts  chan func()
	mu      sync.Mutex
	handler func(call) unix.Errno
}

func newTracer(t *testing.T, changesOnly bool) *tracer {
	tr, ready := &tracer{starts: make(chan func())}, make(chan error)
	go func() {
		runtime.LockOSThread() // for good, so that the thread ends with this goroutine
		listener, err := installFilter(changesOnly)
		if err == nil {
			go tr.supervise(listener, uint32(unix.Gettid()))
		}
		ready <- err
		for start := range tr.starts {
			start()
		}
	}()
	t.Cleanup(func() { close(tr.starts) })
	if err := <-ready; err != nil {
		t.Fatal("needs seccomp's user notification, in Linux 5.19 or later:", err)
	}
	return tr
}

func installFilter(changesOnly bool) (listener int, err error) {
	const numberAt, thirdArgumentAt, fourthArgumentAt = 0, 32, 40
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	jump := func(test uint16, k uint32, yes, no uint8) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: k, Jt: yes, Jf: no}
	}
	notify, allow := unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_USER_NOTIF}, unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW}
	program := []unix.SockFilter{load(numberAt)}
	for number, op := range operations {
		body := []unix.SockFilter{notify}
		// Go's runtime must never wait for the handler, which needs that runtime.
		switch number {
		case unix.SYS_READ, unix.SYS_WRITE:
			body = []unix.SockFilter{load(thirdArgumentAt), jump(unix.BPF_JEQ, 8, 1, 0), notify, allow}
		case unix.SYS_MMAP:
			body = []unix.SockFilter{load(fourthArgumentAt), jump(unix.BPF_JSET, unix.MAP_ANONYMOUS, 1, 0), notify, allow}
		}
		if op.changes || !changesOnly {
			program = append(append(program, jump(unix.BPF_JEQ, number, 0, uint8(len(body)))), body...)
		}
	}
	program = append(program, allow)
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return 0, err
	}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER|unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV,
		uintptr(unsafe.Pointer(&unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]})))
	if errno != 0 {
		return 0, errno
	}
	return int(fd), nil
}

// notification and response are seccomp_notif and seccomp_notif_resp of <linux/seccomp.h>.
type (
	notification struct {
		id                   uint64
		thread, _, number, _ uint32
		_                    uint64
		arguments            [6]uint64
	}
	response struct {
		id    uint64
		_     int64
		errno int32
		flags uint32
	}
)

func (tr *tracer) supervise(listener int, own uint32) {
	defer unix.Close(listener)
	for {
		ready := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}
		if _, err := unix.Poll(ready, -1); err == nil && ready[0].Revents&unix.POLLHUP != 0 {
			return
		}
		var n notification
		if ready[0].Revents&unix.POLLIN == 0 || ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&n)) != 0 {
			continue
		}
		reply := response{id: n.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
		if n.thread != own {
			if errno := tr.handle(describe(&n)); errno != 0 {
				reply = response{id: n.id, errno: -int32(errno)}
			}
		}
		_ = ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&reply)) // the process may be dead by now
	}
}

func ioctl(fd int, request uintptr, argument unsafe.Pointer) unix.Errno {
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(argument))
	return errno
}

func (tr *tracer) handle(c call) unix.Errno {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	if tr.handler == nil {
		return 0
	}
	return tr.handler(c)
}

func (tr *tracer) setHandler(handler func(call) unix.Errno) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.handler = handler
}

func (tr *tracer) start(p *process) error {
	started := make(chan error)
	tr.starts <- func() { started <- p.Start() }
	return <-started
}

func describe(n *notification) call {
	c, proc := call{operation: operations[n.number], arguments: n.arguments}, fmt.Sprint("/proc/", n.thread)
	if c.fd < 0 {
		maps, _ := os.ReadFile(proc + "/maps")
		for line := range strings.Lines(string(maps)) {
			if strings.HasPrefix(line, fmt.Sprintf("%x-", n.arguments[0])) {
				c.file = strings.TrimSpace(line[strings.IndexByte(line, '/'):])
			}
		}
		c.handle = c.file
		return c
	}
	c.handle = fmt.Sprint(proc, "/fd/", int32(n.arguments[c.fd]))
	if int32(n.arguments[c.fd]) == unix.AT_FDCWD {
		c.handle = proc + "/cwd"
	}
	c.file, _ = os.Readlink(c.handle)
	if c.path >= 0 {
		var text [512]byte
		if memory, err := os.Open(proc + "/mem"); err == nil {
			_, _ = memory.ReadAt(text[:], int64(n.arguments[c.path])) // it may end at the edge of a page
			memory.Close()
		}
		name, _, _ := bytes.Cut(text[:], []byte{0})
		c.file = filepath.Join(c.file, string(name))
		if filepath.IsAbs(string(name)) {
			c.file = string(name)
		}
	}
	return c
}
