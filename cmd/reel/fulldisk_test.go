package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

// inMountNamespace reports whether the test may mount. If not, it has run the test again in a process that may.
func inMountNamespace(t *testing.T) bool {
	if os.Getenv("REEL_TEST_MOUNTS") != "" {
		return true
	}
	namespace := []string{"--user", "--map-root-user", "--mount"}
	if exec.Command("unshare", append(namespace, "true")...).Run() != nil {
		t.Skip("mount namespaces are not permitted here")
	}
	cmd := exec.Command("unshare", append(namespace, os.Args[0], "-test.run=^"+t.Name()+"$", "-test.v")...)
	cmd.Env = append(os.Environ(), "REEL_TEST_MOUNTS=1", "REEL_TEST_PROGRAMS="+programs)
	output, err := cmd.CombinedOutput()
	if err != nil || !bytes.Contains(output, []byte("--- PASS")) {
		t.Fatal(string(output), err)
	}
	return false
}

func TestANewSessionIsCapturedOnAFullDisk(t *testing.T) {
	t.Parallel()
	if !inMountNamespace(t) {
		return
	}
	for name, fill := range map[string]func(*machine) error{
		"no blocks": func(m *machine) error {
			return os.WriteFile(m.path("home/ballast/0"), make([]byte, 2<<20), 0o600)
		},
		"no inodes": func(m *machine) error {
			var err error
			for n := 0; n < 1000 && err == nil; n++ {
				err = os.WriteFile(m.path(fmt.Sprint("home/ballast/", n)), nil, 0o600)
			}
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t, "REEL_RING_SIZE=256KiB")
			must(t, os.Mkdir(m.path("home"), 0o700))
			must(t, exec.Command("mount", "-t", "tmpfs", "-o", "size=2m,nr_inodes=200", "none", m.path("home")).Run())
			defer func() { must(t, exec.Command("umount", m.path("home")).Run()) }()
			m.reel("emit", "First")
			must(t, os.Mkdir(m.path("home/ballast"), 0o700))
			if err := fill(m); !errors.Is(err, syscall.ENOSPC) {
				t.Fatal("the disk is not full:", err)
			}

			for turn := 1; turn <= 5; turn++ {
				m.write(resumable+".jsonl", joinedTurns(0, turn))
				m.send("Stop", resumable)
			}
			m.send("SessionEnd", resumable)
			var recorded strings.Builder
			for _, e := range m.events("--scope", "transcript") {
				recorded.WriteString(e.bytes())
			}
			if recorded.String() != joinedTurns(0, 5) {
				t.Fatalf("recorded %d bytes of a file of %d", recorded.Len(), len(joinedTurns(0, 5)))
			}

			must(t, os.RemoveAll(m.path("home/ballast")))
			m.write(resumable+".jsonl", joinedTurns(0, 6))
			m.send("Stop", resumable)
			m.reel("flush", "--once")
			m.reel("status")
			generations := m.reel("restore", resumable, "--list")
			if m.reel("restore", resumable) != joinedTurns(0, 6) || strings.Count(generations, ".jsonl") != 1 {
				t.Error("with room again, the record has\n", generations)
			}
		})
	}
}
