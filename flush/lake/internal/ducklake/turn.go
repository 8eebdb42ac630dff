package ducklake

import (
	"context"
	"encoding/binary"
	"errors"
	"os"
	"time"

	"github.com/reel/reel/ring/durable"
)

// reportInterval is how often the holder of a turn writes its progress, and how often others read it.
const reportInterval = 100 * time.Millisecond

// turn spares processes from doing one long task side by side. Nothing but time depends
// on it, so a process that waits takes over from a holder that has stopped.
type turn struct {
	// file is locked by the holder, and has its progress.
	file       *os.File
	progress   func(done, total int64)
	reportedAt time.Time
}

func awaitTurn(ctx context.Context, path string, progress func(done, total int64)) (*turn, error) {
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	t := &turn{file: f, progress: progress}
	if progress == nil {
		t.progress = func(int64, int64) {}
	}
	if err := t.await(ctx); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return t, nil
}

func (t *turn) await(ctx context.Context) error {
	var last [2]int64
	for movedAt := time.Now(); time.Since(movedAt) < lockPatience; {
		err := durable.Lock(ctx, t.file, durable.Exclusive, time.Now().Add(reportInterval))
		if !errors.Is(err, durable.ErrLocked) {
			return err
		}
		if reported := t.read(); reported != last {
			last = reported
			movedAt = time.Now()
			t.progress(reported[0], reported[1])
		}
	}
	return nil
}

// read returns zeros if the holder has reported nothing.
func (t *turn) read() (reported [2]int64) {
	var content [16]byte
	n, _ := t.file.ReadAt(content[:], 0)
	_, _ = binary.Decode(content[:n], binary.LittleEndian, &reported)
	return reported
}

func (t *turn) report(done, total int64) {
	if done < total && time.Since(t.reportedAt) < reportInterval {
		return
	}
	t.reportedAt = time.Now()
	t.progress(done, total)
	content, _ := binary.Append(nil, binary.LittleEndian, [2]int64{done, total})
	_, _ = t.file.WriteAt(content, 0) // without it, others only stop waiting
}

func (t *turn) end() error { return t.file.Close() }
