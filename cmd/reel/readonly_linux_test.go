package main

import (
	"maps"
	"strings"
	"testing"
)

func TestAReadOnlyHomeIsReadAndRestoredFrom(t *testing.T) {
	t.Parallel()
	for name, freeze := range map[string]func(*machine) backup{
		"a mount":       onReadOnlyMount,
		"no permission": func(m *machine) backup { return withoutWritePermission(m, true) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t, "REEL_RING_SIZE=64KiB")
			m.env = append(m.env, "TMPDIR="+t.TempDir())
			content := ""
			// The archive, the ring and an overflow file each get a part.
			for _, part := range []string{"archived", "hot", "overflowed " + strings.Repeat("x", 40_000)} {
				content += said("s", "/w", part, hoursAgo(1))
				m.write("s.jsonl", content)
				m.send("Stop", "s")
				if part == "archived" {
					m.reel("flush", "--once")
				}
			}
			before := m.homeDigests()
			b := freeze(m)
			if b.output("restore", "s") != content {
				t.Error("the transcript is not whole")
			}
			for _, command := range [][]string{{"show", "s"}, {"search", "overflowed"}, {"replay"}} {
				if got := b.output(command...); !strings.Contains(got, "overflowed") {
					t.Errorf("%v gives %.300s", command, got)
				}
			}
			for _, command := range [][]string{{"sessions"}, {"status"}, {"verify"}, {"epitaphs"}, {"check", "s.jsonl"}, {"restore", "s", "--to", "out"}} {
				b.output(command...)
			}
			if !maps.Equal(before, m.homeDigests()) {
				t.Error("the home was changed")
			}
		})
	}
}

func TestTheDoctorNamesDamageInAReadOnlyHome(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "REEL_RING_SIZE=1MiB")
	m.importHistory()
	m.zeroPage(2)
	stdout, stderr, status := onReadOnlyMount(m).try("doctor")
	if status != 1 || !strings.Contains(stdout, "is damaged; copy the home") {
		t.Errorf("the doctor exits %d with %s%s", status, stdout, stderr)
	}
}
