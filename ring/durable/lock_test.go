package durable_test

import (
	"context"
	"errors"
	"os"
	"testing"
	"time"

	"github.com/reel/reel/ring/durable"
)

func openTwice(t *testing.T) (first, second *os.File) {
	dir := t.TempDir()
	first, firstErr := os.Open(dir)
	second, secondErr := os.Open(dir)
	if err := errors.Join(firstErr, secondErr); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { first.Close(); second.Close() })
	return first, second
}

func TestOnlySharedLocksGoTogether(t *testing.T) {
	for _, c := range []struct {
		held, wanted durable.LockMode
		want         error
	}{
		{durable.Shared, durable.Shared, nil},
		{durable.Shared, durable.Exclusive, durable.ErrLocked},
		{durable.Exclusive, durable.Shared, durable.ErrLocked},
		{durable.Exclusive, durable.Exclusive, durable.ErrLocked},
	} {
		holder, rival := openTwice(t)
		if err := durable.TryLock(holder, c.held); err != nil {
			t.Fatal(err)
		}
		if err := durable.TryLock(rival, c.wanted); !errors.Is(err, c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestAWaitForALockEnds(t *testing.T) {
	holder, rival := openTwice(t)
	if err := durable.TryLock(holder, durable.Exclusive); err != nil {
		t.Fatal(err)
	}
	if err := durable.Lock(t.Context(), rival, durable.Exclusive, time.Now()); !errors.Is(err, durable.ErrLocked) {
		t.Error("at the deadline:", err)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if err := durable.Lock(ended, rival, durable.Exclusive, time.Time{}); !errors.Is(err, context.Canceled) {
		t.Error("with the context:", err)
	}
	go holder.Close()
	if err := durable.Lock(context.WithoutCancel(ended), rival, durable.Exclusive, time.Time{}); err != nil {
		t.Error("when the holder closes:", err)
	}
}
