package crash

import (
	"errors"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

const cutsPerLife = 10

// powerRun counts what the cuts of a run met.
type powerRun struct {
	*rig
	tracer                      *tracer
	inRecovery, running, frames int
}

func TestPowerCuts(t *testing.T) {
	r := &powerRun{rig: newRig(t, programs, true), tracer: newTracer(t, true)}
	done, count, err := lives(*cuts, r.live)
	if err != nil {
		t.Fatal(err)
	}
	if *long && r.socketAcks.Load() == 0 {
		t.Error("no client was answered")
	}
	t.Logf("%d power cuts in %d lives from seed %d: %d with a program running, %d of them in the first after a cut; %d frames audited, %d from the socket",
		done, count, *firstSeed, r.running, r.inRecovery, r.frames, r.socketAcks.Load())
}

func (r *powerRun) live(seed uint64) (int, error) {
	l := r.newLife(seed, seed%4 == 0)
	for cut := range cutsPerLife {
		d := newDisk(l.disk)
		for steps, first := 1+l.random.IntN(4), true; steps > 0; steps, first = steps-1, false {
			// The last step is mostly cut short by the power, and others now and then by a kill.
			p, stop := l.anyProcess, never
			switch {
			case steps == 1 && l.random.IntN(4) == 0:
				p, stop = l.flushOnce, afterNaming(l.disk+namedFolders[l.random.IntN(len(namedFolders))], l.random.IntN(1<<l.random.IntN(4)))
			case steps == 1 && l.random.IntN(8) > 0 || l.random.IntN(5) == 0:
				stop = atChange(l.random.IntN(1 << (1 + l.random.IntN(7))))
			}
			stopped, err := r.step(l, d, p(), stop)
			if err != nil {
				return cut, err
			}
			if stopped && steps == 1 {
				r.running++
				if first && cut > 0 {
					r.inRecovery++
				}
			}
		}
		l.powerCut()
		if err := d.cut(l.random); err != nil {
			return cut, err
		}
	}
	frames, err := l.audit()
	r.frames += frames
	return cutsPerLife, err
}

func (l *life) anyProcess() *process {
	switch n := l.random.IntN(12); {
	case n < 4:
		return l.hook(l.random)
	case n < 7:
		return l.emit(l.random, n > 4)
	case n < 8:
		return l.importer(l.random)
	case n < 10:
		return l.flushOnce()
	case n < 11:
		return l.runningFlusher()
	default:
		if _, err := os.Stat(l.ringPath()); err != nil {
			return l.flushOnce()
		}
		return l.writer()
	}
}

// runningFlusher runs as if for good, and then stops. Half of them stay long enough to serve a client.
func (l *life) runningFlusher() *process {
	if l.random.IntN(2) == 0 {
		return l.process("reel", "flush", "--deadline", "10ms")
	}
	const lifetime = 60 * time.Millisecond
	p := l.process("reel", "flush", "--deadline", lifetime.String())
	p.partner = l.client(lifetime)
	return p
}

// A stopper is told of each change that is about to be made, and says whether it is too late.
type stopper = func(call) bool

func never(call) bool { return false }

func atChange(n int) stopper {
	return func(call) bool {
		n--
		return n < 0
	}
}

// namedFolders are where a flusher gives up or publishes files. The moment after
// is one in hundreds, which a stop at random would seldom meet.
var namedFolders = []string{"/home/spool/overflow/", "/home/spool/", "/home/store/archive/", "/home/store/lake/"}

// afterNaming stops once more than n names in the folder have been removed or made.
func afterNaming(folder string, n int) stopper {
	return func(c call) bool {
		late := n < 0
		if (c.name == "unlink" || c.name == "link" || c.name == "rename") && strings.HasPrefix(c.file, folder) {
			n--
		}
		return late
	}
}

// watcher shows a disk each change that the traced processes make, and kills them where its stopper says.
type watcher struct {
	root string
	kill func()

	mu      sync.Mutex // guards the rest
	disk    *disk
	random  *rand.Rand
	stop    stopper
	stopped bool
}

func newWatcher(l *life, d *disk, stop stopper, kill func()) *watcher {
	return &watcher{root: l.disk, kill: kill, disk: d, random: rand.New(rand.NewPCG(l.random.Uint64(), 0)), stop: stop}
}

// handle is the tracer's handler.
func (w *watcher) handle(c call) unix.Errno {
	if !strings.HasPrefix(c.file, w.root) {
		return 0
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stopped = w.stopped || w.stop(c)
	if w.stopped {
		w.kill()
		return unix.EIO
	}
	if w.random.IntN(6) == 0 {
		w.disk.writeBack()
	}
	w.disk.observe(c)
	return 0
}

// between runs f between two file operations.
func (w *watcher) between(f func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	f()
}

// finish shows the disk what the processes left, and reports whether they were stopped.
func (w *watcher) finish() (stopped bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.disk.writeBack()
	return w.stopped
}

// interrupt is a step on a disk of its own, after which the power is cut two times in three.
func (r *powerRun) interrupt(l *life, p *process, stop stopper) error {
	d := newDisk(l.disk)
	stopped, err := r.step(l, d, p, stop)
	if stopped {
		r.running++
	}
	if err != nil || l.random.IntN(3) == 0 { // a kill alone
		d.close()
		return err
	}
	l.powerCut()
	return d.cut(l.random)
}

// step runs a program, now and then beside another, and kills them where stop says.
func (r *powerRun) step(l *life, d *disk, first *process, stop stopper) (stopped bool, err error) {
	processes := []*process{first}
	companion := l.anyProcess
	if l.companion != nil {
		companion = l.companion
	}
	if l.random.IntN(4) == 0 {
		processes = append(processes, companion())
	}
	if first.partner != nil {
		processes = append(processes, first.partner)
	}
	w := newWatcher(l, d, stop, func() {
		for _, p := range processes {
			_ = p.Process.Kill()
		}
	})
	r.tracer.setHandler(w.handle)
	// Starting a process changes no file, so it cannot be waiting on the watcher.
	w.between(func() {
		for _, p := range processes {
			if err := r.tracer.start(p); err != nil {
				panic(err)
			}
			if p.endless {
				time.AfterFunc(10*time.Millisecond, func() { _ = p.Process.Kill() })
			}
		}
	})
	for _, p := range processes {
		_, waitErr := p.wait()
		if len(processes) == 1 || !strings.Contains(p.stderr.String(), "already running") {
			err = errors.Join(err, waitErr)
		}
	}
	r.tracer.setHandler(nil)
	return w.finish(), err
}
