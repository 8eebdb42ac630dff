package ring

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"
)

func TestMain(m *testing.M) {
	if role := os.Getenv("RING_TEST_ROLE"); role != "" {
		fmt.Fprintln(os.Stderr, play(role, os.Args[1]))
		os.Exit(1)
	}
	os.Exit(m.Run())
}

// play runs in a child process until it is killed.
func play(role, path string) error {
	r, err := Open(path, Options{WhenFull: Block})
	if err != nil {
		return err
	}
	if role == "hold" {
		return r.locked(func() error {
			fmt.Println("holding")
			_, err := io.Copy(io.Discard, os.Stdin)
			return err
		})
	}
	for n := uint64(0); ; n++ {
		p := bytes.Repeat(binary.LittleEndian.AppendUint64(nil, uint64(os.Getpid())<<32|n), 2000)
		seq, err := r.AppendBatch([][]byte{p, p})
		if err != nil {
			return err
		}
		fmt.Println(seq, n)
	}
}

func spawn(t *testing.T, role, path string) (*exec.Cmd, *bufio.Scanner) {
	cmd := exec.Command(os.Args[0], path)
	if emulator := os.Getenv("RING_TEST_EMULATOR"); emulator != "" {
		cmd = exec.Command(emulator, os.Args[0], path)
	}
	cmd.Env, cmd.Stderr = append(os.Environ(), "RING_TEST_ROLE="+role), os.Stderr
	_, err := cmd.StdinPipe()
	must(t, err)
	out, err := cmd.StdoutPipe()
	must(t, errors.Join(err, cmd.Start()))
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	return cmd, bufio.NewScanner(out)
}

func TestOnlyDeathFreesTheLock(t *testing.T) {
	r := fresh(t, Options{SizeBytes: 4096, LockTimeout: 20 * time.Millisecond})
	holder, out := spawn(t, "hold", r.Path())
	out.Scan()
	_, err := r.Append(nil)
	wantErr(t, err, ErrStuck)

	must(t, holder.Process.Kill())
	_ = holder.Wait()
	add(t, r, "after")
	if r.state.epoch.Load() != 1 {
		t.Error("a takeover did not start a new epoch")
	}
}

func TestKilledWritersLoseNothingAcknowledged(t *testing.T) {
	r := fresh(t, Options{SizeBytes: 1 << 20})
	stamps := map[uint64]uint64{}
	rd := r.NewReader(1)
	drain := func() {
		for {
			f, err := rd.Next()
			if errors.Is(err, io.EOF) {
				must(t, r.Release(uint64(len(stamps))))
				return
			}
			must(t, err)
			stamps[f.Seq] = binary.LittleEndian.Uint64(f.Payload)
			if f.More != (f.Seq%2 == 1) || !f.More && stamps[f.Seq] != stamps[f.Seq-1] {
				t.Fatalf("frame %d is half of a batch", f.Seq)
			}
		}
	}
	for range 15 {
		writers := map[*exec.Cmd]*bufio.Scanner{}
		for range 3 {
			cmd, out := spawn(t, "write", r.Path())
			writers[cmd] = out
		}
		for goal := len(stamps) + 150; len(stamps) < goal; drain() {
			must(t, r.Wait(t.Context(), uint64(len(stamps)+1)))
		}
		for cmd, out := range writers {
			must(t, cmd.Process.Kill())
			for drain(); out.Scan(); drain() {
				var seq, n uint64
				_, err := fmt.Sscan(out.Text(), &seq, &n)
				must(t, err)
				drain()
				if stamps[seq] != uint64(cmd.Process.Pid)<<32|n {
					t.Fatalf("acknowledged frame %d is missing", seq)
				}
			}
		}
	}
}
