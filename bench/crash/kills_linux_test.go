package crash

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"sync"
	"syscall"
	"testing"
	"time"
)

const killsPerLife = 200

// killRun counts what the kills of a run met.
type killRun struct {
	*rig
	namespaces bool

	mu                                sync.Mutex
	killed                            map[string]int
	isolated, takeovers, laps, frames int
}

func newKillRun(t *testing.T, programs string) *killRun {
	r := &killRun{rig: newRig(t, programs, false), killed: map[string]int{}}
	probe := r.newLife(0, false).process("reel", "--help")
	r.namespaces = isolate(probe).run() == nil
	if !r.namespaces {
		t.Log("PID namespaces are not permitted here")
	}
	return r
}

func isolate(p *process) *process {
	p.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWPID,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}, GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	return p
}

func TestKills(t *testing.T) {
	r := newKillRun(t, programs)
	done, count, err := lives(*kills, r.live)
	if err != nil {
		t.Fatal(err)
	}
	if *long && (r.takeovers == 0 || r.laps < 100 || len(r.killed) < 6 || r.socketAcks.Load() == 0 || r.namespaces && r.isolated == 0) {
		t.Error("the kills missed something that they are meant to hit")
	}
	t.Logf("%d kills in %d lives from seed %d: %v; %d in their own PID namespace; %d locks taken over; %d laps; %d frames audited, %d from the socket",
		done, count, *firstSeed, r.killed, r.isolated, r.takeovers, r.laps, r.frames, r.socketAcks.Load())
}

func (r *killRun) total() (n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for count := range maps.Values(r.killed) {
		n += count
	}
	return n
}

func (r *killRun) live(seed uint64) (int, error) {
	const ringBytes = 256 << 10
	l := r.newLife(seed, true, fmt.Sprint("REEL_RING_SIZE=", ringBytes))
	if err := l.emit(l.random, false).run(); err != nil {
		return 0, err
	}
	type role struct {
		name string
		// span is about how long it takes, which a kill comes within.
		span time.Duration
		make func(*rand.Rand) *process
	}
	roles := []role{
		{"hook", 15 * time.Millisecond, l.hook},
		{"writer", 30 * time.Millisecond, func(*rand.Rand) *process { return l.writer() }},
		{"emit", 80 * time.Millisecond, func(random *rand.Rand) *process { return l.emit(random, random.IntN(2) == 0) }},
		{"client", 150 * time.Millisecond, func(*rand.Rand) *process { return l.client(time.Minute) }},
		{"import", 200 * time.Millisecond, l.importer},
		{"flusher", 300 * time.Millisecond, func(*rand.Rand) *process { return l.process("reel", "flush") }},
	}
	before, errs := r.total(), make([]error, len(roles))
	var wg sync.WaitGroup
	for i, role := range roles {
		random := rand.New(rand.NewPCG(seed, uint64(i+1)))
		wg.Go(func() {
			for errs[i] == nil && r.total() < before+killsPerLife {
				p := role.make(random)
				errs[i] = r.runAndKill(p, role.name, time.Duration(random.Int64N(int64(role.span))), random.IntN(3) == 0 && role.name != "flusher")
			}
		})
	}
	wg.Wait()
	r.takeovers, r.laps = r.takeovers+int(uint32(l.ringWord(epochOffset))), r.laps+int(l.ringWord(tailOffset)/ringBytes)
	err := errors.Join(errs...)
	if err == nil {
		var frames int
		frames, err = l.audit()
		r.frames += frames
	}
	return r.total() - before, err
}

func (r *killRun) runAndKill(p *process, role string, after time.Duration, isolated bool) error {
	isolated = isolated && r.namespaces
	if isolated {
		isolate(p)
	}
	if err := p.Start(); err != nil {
		return err
	}
	defer time.AfterFunc(after, func() { _ = p.Process.Kill() }).Stop()
	killed, err := p.wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	if killed {
		r.killed[role]++
		if isolated {
			r.isolated++
		}
	}
	return err
}

func (l *life) ringWord(offset int64) uint64 {
	var b [8]byte
	if file, err := os.Open(l.ringPath()); err == nil {
		_, _ = file.ReadAt(b[:], offset)
		file.Close()
	}
	return binary.LittleEndian.Uint64(b[:])
}

func TestAWriterStoppedWithTheLock(t *testing.T) {
	r := newKillRun(t, programs)
	if _, _, err := lives(6, r.stopWriter); err != nil {
		t.Fatal(err)
	}
}

// stopWriter checks that hooks get past a stopped holder without taking its lock,
// and that all is well whether it then goes on or dies.
func (r *killRun) stopWriter(seed uint64) (int, error) {
	l := r.newLife(seed, true)
	if err := l.emit(l.random, false).run(); err != nil {
		return 0, err
	}
	writer := l.writer()
	if r.namespaces && seed%3 > 0 {
		isolate(writer)
	}
	if err := writer.Start(); err != nil {
		return 0, err
	}
	defer func() { _ = writer.Process.Kill() }()
	var owner uint32
	for tries := 0; owner == 0; tries++ {
		_ = writer.Process.Signal(syscall.SIGCONT)
		time.Sleep(2 * time.Millisecond)
		_ = writer.Process.Signal(syscall.SIGSTOP)
		if _, err := syscall.Wait4(writer.Process.Pid, nil, syscall.WUNTRACED, nil); err != nil || tries > 10_000 {
			return 0, errors.Join(err, errors.New("the writer was never stopped with the lock"))
		}
		owner = uint32(l.ringWord(lockOffset))
	}
	for range 3 {
		if err := l.hook(l.random).run(); err != nil {
			return 0, err
		}
	}
	const sleepers = 1 << 31
	if uint32(l.ringWord(lockOffset))|sleepers != owner|sleepers {
		return 0, errors.New("a live writer's lock was taken")
	}
	if seed%2 == 0 {
		_ = writer.Process.Signal(syscall.SIGCONT)
		if err := l.flushOnce().run(); err != nil {
			return 0, err
		}
	}
	_ = writer.Process.Kill()
	if _, err := writer.wait(); err != nil {
		return 0, err
	}
	_, err := l.audit()
	return 1, err
}
