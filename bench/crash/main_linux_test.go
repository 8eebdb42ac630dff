package crash

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/reel/reel/internal/testserver"
)

var (
	firstSeed = flag.Uint64("seed", uint64(time.Now().Unix()), "the seed of the first life")
	kills     = flag.Int("kills", 200, "how many SIGKILLs to deliver")
	cuts      = flag.Int("cuts", 200, "how many times to cut the power")
	healings  = flag.Int("healings", 80, "how many times to kill a healer or cut its power")
	removals  = flag.Int("removals", 60, "how many times to kill a removal or cut its power")
	repacks   = flag.Int("repacks", 8, "how many times to kill a repacking or cut its power")
	changes   = flag.Int("changes", 8, "how many times to kill a flusher or cut its power as the settings change")
	long      = flag.Bool("long", false, "also run what takes minutes: every failure, the deliberate faults, and 3 GB")
)

// programs is the folder with the programs as they are.
var programs string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "reel-crash")
	if err == nil {
		defer os.RemoveAll(dir)
		programs, err = dir, build(dir)
	}
	if err != nil {
		panic(err)
	}
	m.Run()
}

func build(dir string, flags ...string) error {
	cmd := exec.Command("go", append(append([]string{"build", "-trimpath", "-o", dir + "/"}, flags...), "../../cmd/...", "./writer", "./client")...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w", output, err)
	}
	return nil
}

// rig is what the lives of one run share.
type rig struct {
	programs, scratch string
	server            *testserver.S3
	key, recipient    string
	keepFailures      bool
	// socketAcks counts the events that a flusher has acknowledged to a client.
	socketAcks atomic.Int64
}

// newRig works in memory if the test simulates the disk itself.
func newRig(t *testing.T, built string, inMemory bool) *rig {
	r := &rig{programs: built, keepFailures: built == programs, scratch: t.TempDir(), server: testserver.StartS3(t)}
	if inMemory {
		if dir, err := os.MkdirTemp("/dev/shm", "reel-crash"); err == nil { //nolint:usetesting // not the default folder
			t.Cleanup(func() { os.RemoveAll(dir) })
			r.scratch = dir
		}
	}
	r.key = filepath.Join(r.scratch, "key")
	recipient, err := r.newLife(0, false).reel("keygen", "-o", r.key)
	if err != nil {
		t.Fatal(err)
	}
	r.recipient = strings.TrimSpace(recipient)
	return r
}

// life is one home, from its creation to its audit.
type life struct {
	*rig
	*model
	random  *rand.Rand
	dir     string
	disk    string // the folder that holds the home, and nothing else
	env     []string
	uploads bool
	// companion, if set, makes the programs that run beside one under test.
	companion func() *process
	// oldKeys also open the bucket.
	oldKeys []string
}

func (r *rig) newLife(seed uint64, uploads bool, env ...string) *life {
	dir, err := os.MkdirTemp(r.scratch, "life")
	l := &life{rig: r, random: rand.New(rand.NewPCG(seed, 0)), dir: dir, disk: dir + "/disk", uploads: uploads, model: newModel(dir + "/s.jsonl")}
	if err != nil || os.Mkdir(l.disk, 0o700) != nil {
		panic(err)
	}
	l.env = append(r.server.Env(), "HOME="+dir, "REEL_HOME="+l.disk+"/home", "CLAUDE_CONFIG_DIR="+dir, "CODEX_HOME="+dir, "REEL_RING_SIZE=64KiB")
	if seed%2 == 1 { // every flush also compacts and expires
		l.env = append(l.env, "REEL_LAKE_INTERVAL=5ms", "REEL_LAKE_KEEP=5ms")
	}
	if uploads {
		l.env = append(l.env, "REEL_UPLOAD_URL=s3://bucket/"+filepath.Base(dir), "REEL_UPLOAD_ENDPOINT="+r.server.Direct,
			"REEL_UPLOAD_RECIPIENTS="+r.recipient, "REEL_UPLOAD_INTERVAL=10ms")
	}
	l.env = append(l.env, env...)
	return l
}

func (l *life) ringPath() string { return l.disk + "/home/spool/ring" }

// process is a program that is about to run, or has.
type process struct {
	*exec.Cmd
	stdout, stderr bytes.Buffer
	// endless processes have to be killed.
	endless bool
	// partner, if set, runs beside it.
	partner *process
	// mayFail is true if it may rightly end with status 1.
	mayFail bool
	// ended, if set, updates the model.
	ended func(success bool)
}

func (l *life) process(program string, arguments ...string) *process {
	p := &process{Cmd: exec.Command(filepath.Join(l.programs, program), arguments...)}
	p.Dir, p.Env, p.Stdout, p.Stderr = l.dir, l.env, &p.stdout, &p.stderr
	return p
}

// wait reports whether the process was killed, and fails if it hangs or ends in any way but 0.
func (p *process) wait() (killed bool, err error) {
	hung := time.AfterFunc(2*time.Minute, func() { _ = p.Process.Kill() })
	err = p.Wait()
	if p.ended != nil {
		p.ended(err == nil)
	}
	switch {
	case !hung.Stop():
		return false, fmt.Errorf("%v hung", p.Args[1:])
	case err != nil && p.ProcessState.Sys().(syscall.WaitStatus).Signal() == syscall.SIGKILL:
		return true, nil
	case p.mayFail && p.ProcessState.ExitCode() == 1:
		return false, nil
	case err != nil:
		return false, fmt.Errorf("%s %v: %w: %.1500s%.1000s", filepath.Base(p.Path), p.Args[1:], err, &p.stdout, &p.stderr)
	default:
		return false, nil
	}
}

func (p *process) run() error {
	if err := p.Start(); err != nil {
		return err
	}
	killed, err := p.wait()
	if killed {
		return fmt.Errorf("%v was killed, and not by the harness", p.Args[1:])
	}
	return err
}

func (l *life) reel(arguments ...string) (string, error) {
	p := l.process("reel", arguments...)
	err := p.run()
	return p.stdout.String(), err
}

// lives runs one after another until they have counted up to total.
func lives(total int, live func(seed uint64) (int, error)) (done, count int, err error) {
	for seed := *firstSeed; done < total; seed, count = seed+1, count+1 {
		n, err := live(seed)
		done += n
		if err != nil {
			return done, count, fmt.Errorf("with -seed %d: %w", seed, err)
		}
	}
	return done, count, nil
}
