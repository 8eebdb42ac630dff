package socket

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync"
	"syscall"
)

var umaskTurn sync.Mutex

// bind goes by way of a name that nobody can guess, since macOS would follow a link at path.
func bind(path string) (*net.UnixListener, error) {
	if len(path) > maxPathBytes {
		return nil, fmt.Errorf("a socket's path is at most %d bytes on macOS; name the home or spool by a shorter path, such as a link to it", maxPathBytes)
	}
	temp := filepath.Join(filepath.Dir(path), "."+rand.Text()[:len(SocketName)-1])
	// Only the umask sets the mode of a new socket. It is the whole process's, but
	// this one changes nothing else: all that a flusher creates is its owner's alone.
	umaskTurn.Lock()
	previous := syscall.Umask(0o077)
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: temp})
	syscall.Umask(previous)
	umaskTurn.Unlock()
	if err != nil {
		return nil, err
	}
	if err := os.Rename(temp, path); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}
