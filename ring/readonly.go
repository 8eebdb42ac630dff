package ring

import (
	"context"
	"fmt"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// readOnlyPoll is how often a read-only handle looks for new frames. It cannot
// ask writers to wake it, since that takes a store to the header.
const readOnlyPoll = 50 * time.Millisecond

// ReadOnly reports whether the ring was opened with Options.ReadOnly.
func (r *Ring) ReadOnly() bool { return r.options.ReadOnly }

// joinReadOnly is join for a handle that must not write. A dead writer's lock
// needs no recovery here: readers take no lock, and never look past the tail.
func (r *Ring) joinReadOnly() error {
	boot := bootID()
	if boot == 0 || boot != r.state.bootID.Load() {
		return r.recoverInMemory()
	}
	_, err := r.bounds()
	return err
}

// recoverInMemory cuts off what a power cut tore, in a private copy of the header.
// The handle sees no frame that is appended afterwards.
func (r *Ring) recoverInMemory() error {
	found, err := r.findSurvivors()
	if err != nil {
		return err
	}
	err = r.control(func(fd uintptr) error {
		header := unsafe.Pointer(&r.mapping[0])
		_, err := unix.MmapPtr(int(fd), 0, header, dataOffset, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_FIXED)
		return err
	})
	if err != nil {
		return fmt.Errorf("map a private copy of the header: %w", err)
	}
	r.recoveredFrom = &found.tail
	r.noteLastSurvivor(found)
	r.cutTo(found)
	return nil
}

// poll is await for a read-only handle.
func (r *Ring) poll(ctx context.Context, ready func(bounds) bool) error {
	ticker := time.NewTicker(readOnlyPoll)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-ticker.C:
		}
		if err := r.check(); err != nil {
			return err
		}
		if err := r.checkPrivateHeader(); err != nil {
			return err
		}
		b, err := r.bounds()
		if err != nil || ready(b) {
			return err
		}
	}
}

// checkPrivateHeader returns ErrReplaced if the handle has a private copy of the
// header, and a writer has since moved the tail in the file.
func (r *Ring) checkPrivateHeader() error {
	if r.recoveredFrom == nil {
		return nil
	}
	header := make([]byte, spareOffset)
	if _, err := r.file.ReadAt(header, 0); err != nil {
		return err
	}
	if stateAt(header).tail.offset() != r.recoveredFrom.offset {
		return fmt.Errorf("%w: a writer has taken it over since the reboot; open it again", ErrReplaced)
	}
	return nil
}
