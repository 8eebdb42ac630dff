package spool

import (
	"os"
	"testing"
	"time"

	"github.com/reel/reel/ring/durable"
)

func TestAHolderThatDoesNotSayWhoItIs(t *testing.T) {
	for name, c := range map[string]struct {
		before, meanwhile func(Spool, *os.File)
		fails             bool
	}{
		"stays silent":      {fails: true},
		"says so later":     {meanwhile: func(_ Spool, lock *os.File) { _, _ = lock.WriteString("flusher 7\n") }},
		"answers":           {meanwhile: func(s Spool, _ *os.File) { s.AnswerPing() }},
		"lets go":           {meanwhile: func(_ Spool, lock *os.File) { lock.Close() }},
		"cannot get a ping": {before: func(s Spool, _ *os.File) { _ = os.Mkdir(s.path(PingName), 0o700) }},
	} {
		s := Spool(t.TempDir())
		lock, err := s.tryLock(lockName, os.O_RDWR|os.O_CREATE, durable.Exclusive)
		if err != nil {
			t.Fatal(err)
		}
		if c.before != nil {
			c.before(s, lock)
		}
		patience := 20 * time.Millisecond
		if c.meanwhile != nil {
			patience = 10 * time.Second
			go func() {
				for _, err := os.Lstat(s.path(PingName)); err != nil; _, err = os.Lstat(s.path(PingName)) {
					time.Sleep(pingPoll)
				}
				c.meanwhile(s, lock)
			}()
		}
		if err := s.CheckStall(nil, patience); c.fails != (err != nil) {
			t.Errorf("one that %s: got %v", name, err)
		}
		lock.Close()
	}
}
