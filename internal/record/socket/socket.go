package socket

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"syscall"
)

// SocketName is the socket's name in a spool.
const SocketName = "rpc.sock"

// maxPathBytes is the longest path that a socket's address can hold.
const maxPathBytes = len(syscall.RawSockaddrUnix{}.Path) - 1

// Socket is a socket that only its owner can connect to.
type Socket struct {
	listener *net.UnixListener
	path     string
	file     fs.FileInfo
}

// Listen makes the socket in a spool, in the place of whatever has its name, unless
// that is a folder with something in it. The caller holds the spool's lock, and calls Serve.
func Listen(spoolDir string) (s *Socket, err error) {
	s = &Socket{path: filepath.Join(spoolDir, SocketName)}
	if err := os.Remove(s.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("no socket is served: %w; move that away", err)
	}
	s.listener, err = bind(s.path)
	if err != nil {
		return nil, fmt.Errorf("no socket is served at %s: %w", s.path, err)
	}
	s.listener.SetUnlinkOnClose(false)
	s.file, _ = os.Lstat(s.path) // if it has gone already, InPlace says so
	return s, nil
}

// InPlace reports whether the socket's path still leads to it.
func (s *Socket) InPlace() bool {
	now, err := os.Lstat(s.path)
	return err == nil && os.SameFile(now, s.file)
}

// unlink leaves a successor's socket alone, as in a spool that was deleted and made again.
func (s *Socket) unlink() {
	if s.InPlace() {
		_ = os.Remove(s.path) // the next flusher removes a stale one
	}
}
