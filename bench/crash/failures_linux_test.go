package crash

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

type failureRun struct {
	*rig
	tracer *tracer
	failed map[string]int
}

// A short run fails every sixty-first operation, starting where its seed says.
func TestEveryFileOperationOfTheFlusherFails(t *testing.T) {
	r := &failureRun{rig: newRig(t, programs, true), tracer: newTracer(t, false), failed: map[string]int{}}
	stride := 61
	if *long {
		stride = 1
	}
	if err := r.sweep(stride); err != nil {
		t.Fatal(err)
	}
	total := 0
	for _, count := range r.failed {
		total += count
	}
	t.Logf("%d operations failed in turn: %v", total, r.failed)
	if total < 200/stride {
		t.Error("too few operations were seen")
	}
}

func (r *failureRun) sweep(stride int) error {
	for _, used := range []bool{false, true} {
		for n, more := int(*firstSeed%uint64(stride)), true; more; n += stride {
			var err error
			more, err = r.failOne(used, n)
			if err != nil {
				return fmt.Errorf("with -seed %d, operation %d: %w", *firstSeed, n, err)
			}
		}
	}
	return nil
}

// failOne fails operation n of a flush, into a new store or a used one, and
// reports whether there was one. Then the power goes, since what a failure leaves unsynced shows only so.
func (r *failureRun) failOne(used bool, n int) (reached bool, err error) {
	l := r.newLife(1, true)
	for i := range 9 {
		p := l.hook(l.random)
		if i == 2 && used {
			p = l.flushOnce()
		}
		if err := p.run(); err != nil {
			return false, err
		}
	}
	l.promise()(true)
	d, what, left := newDisk(l.disk), "", n
	r.tracer.setHandler(func(c call) unix.Errno {
		if !strings.HasPrefix(c.file, l.disk) {
			return 0
		}
		left--
		if left != -1 {
			d.observe(c)
			return 0
		}
		r.failed[c.name]++
		what = c.name + " of " + strings.TrimPrefix(c.file, l.disk)
		if c.changes && n%2 == 0 {
			return unix.ENOSPC
		}
		return unix.EIO
	})
	// Every third time, a second flush comes first, which must not trust what the failure left.
	for attempt := range 1 + n%3/2 {
		p := l.flushOnce()
		if err := r.tracer.start(p); err != nil {
			return false, err
		}
		_, err = p.wait()
		r.tracer.mu.Lock()
		left = min(left, -1)
		r.tracer.mu.Unlock()
		if attempt == 0 && p.ProcessState.ExitCode() == 1 && strings.Contains(p.stderr.String(), l.disk) {
			err = nil // it failed, and said where
		}
		if err != nil {
			break
		}
	}
	r.tracer.setHandler(nil)
	if err == nil {
		err = d.cut(rand.New(rand.NewPCG(*firstSeed, uint64(n))))
	}
	if err == nil {
		_, err = l.audit()
	}
	if err != nil {
		return false, fmt.Errorf("%s: %w", what, err)
	}
	return what != "", nil
}
