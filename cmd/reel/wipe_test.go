package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestAWipeThatAKilledFlusherOwedIsDoneByTheNext(t *testing.T) {
	t.Parallel()
	const text = "released but not wiped"
	m := newMachine(t)
	isInRing := func() bool { return bytes.Contains(must1(os.ReadFile(m.path("home/spool/ring"))), []byte(text)) }
	m.hook(`{"session_id":"s","hook_event_name":"UserPromptSubmit","prompt":"` + text + `"}`)
	m.reel("flush", "--once")
	if !isInRing() {
		t.Fatal("the ring has lost the text by itself")
	}
	log := filepath.Base(must1(filepath.Glob(m.path("home/store/archive/*")))[0])
	m.write("home/store/wipes/"+log, "")
	m.reel("flush", "--once")
	if left := must1(os.ReadDir(m.path("home/store/wipes"))); isInRing() || len(left) > 0 {
		t.Errorf("the text is in the ring, or %v are left", left)
	}
}
