package crash

import (
	"errors"
	"math/rand/v2"
	"os"
	"strings"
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
	t.Logf("%d power cuts in %d lives from seed %d: %d with a program running, %d of them in the first after a cut; %d frames audited",
		done, count, *firstSeed, r.running, r.inRecovery, r.frames)
}

func (r *powerRun) live(seed uint64) (int, error) {
	l := r.newLife(seed, seed%4 == 0)
	for cut := range cutsPerLife {
		d := newDisk(l.disk)
		for steps, first := 1+l.random.IntN(4), true; steps > 0; steps, first = steps-1, false {
			// The last step is mostly cut short by the power, and others now and then by a kill.
			stopAt := -1
			if steps == 1 && l.random.IntN(8) > 0 || l.random.IntN(5) == 0 {
				stopAt = l.random.IntN(1 << (1 + l.random.IntN(5)))
			}
			stopped, err := r.step(l, d, stopAt)
			if err != nil {
				return cut, err
			}
			if stopped && steps == 1 {
				if r.running++; first && cut > 0 {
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
		return l.process("reel", "flush", "--deadline", "10ms") // as it runs for good, and then stops
	default:
		if _, err := os.Stat(l.ringPath()); err != nil {
			return l.flushOnce()
		}
		return l.writer()
	}
}

// step runs a program or two, and kills them as they are about to make change number stopAt.
func (r *powerRun) step(l *life, d *disk, stopAt int) (stopped bool, err error) {
	processes := []*process{l.anyProcess()}
	if l.random.IntN(4) == 0 {
		processes = append(processes, l.anyProcess())
	}
	random := rand.New(rand.NewPCG(l.random.Uint64(), 0))
	started := make(chan struct{})
	r.tracer.setHandler(func(c call) unix.Errno {
		if !strings.HasPrefix(c.file, l.disk) {
			return 0
		}
		<-started // starting a process changes no file, so it cannot be waiting on this
		if stopped = stopped || stopAt == 0; stopped {
			for _, p := range processes {
				_ = p.Process.Kill()
			}
			return unix.EIO
		}
		if stopAt--; random.IntN(6) == 0 {
			d.writeBack()
		}
		d.observe(c)
		return 0
	})
	for _, p := range processes {
		if err := r.tracer.start(p); err != nil {
			panic(err)
		}
		if p.endless {
			time.AfterFunc(10*time.Millisecond, func() { _ = p.Process.Kill() })
		}
	}
	close(started)
	for _, p := range processes {
		if _, waitErr := p.wait(); len(processes) == 1 || !strings.Contains(p.stderr.String(), "already running") {
			err = errors.Join(err, waitErr)
		}
	}
	r.tracer.setHandler(nil)
	d.writeBack()
	return stopped, err
}
