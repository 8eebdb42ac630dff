package repair

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// openForWriting asks for a read lease, which the kernel refuses while any process,
// in any container, has the file open for writing. Closing the file gives the lease up.
func openForWriting(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	_, err = unix.FcntlInt(f.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	return errors.Is(err, unix.EAGAIN)
}
