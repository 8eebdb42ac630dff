package flush

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"time"

	"github.com/reel/reel/cursor"
	"github.com/reel/reel/ring"
)

const (
	// gatherPause spares busy writers from waking a loop on every append.
	gatherPause       = 2 * time.Millisecond
	minNudgedPause    = time.Second
	defaultBatchBytes = 8 << 20
)

// Options configure a Loop.
type Options struct {
	// Passive loops hold no space in the ring, and rely on Log.Cold when they fall behind.
	Passive bool
	// BatchBytes is the size at which a batch is written. The default is 8 MiB,
	// and a loop that holds space uses at most a quarter of the ring.
	BatchBytes int
	// Linger is how long a frame may wait for its batch to fill. Zero writes at once.
	Linger time.Duration
	// Urgent, if set, says which payloads must not linger. See codec.Urgent.
	Urgent func(payload []byte) bool
	// Backoff is the first pause after a failure. It doubles, up to 300 times as
	// long. The default is 100 ms.
	Backoff time.Duration
	// Report, if set, is told of each failure that Run will retry, and with nil of
	// the first success after one.
	Report func(error)
	// Preparer, if set, gets the frames ahead of the sink.
	Preparer Preparer
}

// Loop drives one sink.
type Loop struct {
	log     Log
	sink    Sink
	name    string
	options Options
	cursor  *cursor.Cursor
	reader  *Reader // nil until the sink has said where it is
	batch   batch
	nudges  chan struct{}
	// last is the frame at which to stop. Only Feed has one, and it has no cursor.
	last uint64
}

// Open opens the cursor called name on the log's ring, for driving sink.
func Open(log Log, name string, sink Sink, options Options) (*Loop, error) {
	stats, err := log.Ring.Stats()
	if err != nil {
		return nil, err
	}
	options.Backoff = cmp.Or(options.Backoff, 100*time.Millisecond)
	options.BatchBytes = cmp.Or(options.BatchBytes, defaultBatchBytes)
	if !options.Passive {
		options.BatchBytes = min(options.BatchBytes, int(stats.SizeBytes/4))
	}
	c, err := cursor.Open(log.Ring, name, cursor.Options{Passive: options.Passive})
	if err != nil {
		return nil, err
	}
	return &Loop{log: log, sink: sink, name: name, options: options, cursor: c, nudges: make(chan struct{}, 1)}, nil
}

// Close closes the cursor. It leaves the sink and the ring open.
func (l *Loop) Close() error { return l.cursor.Close() }

// Nudge makes Run stop lingering or backing off. Any goroutine may call it.
func (l *Loop) Nudge() {
	select {
	case l.nudges <- struct{}{}:
	default:
	}
}

// Flush writes all that the ring has been given so far. It does not retry.
func (l *Loop) Flush(ctx context.Context) error {
	stats, err := l.log.Ring.Stats()
	for err == nil {
		err = l.step(ctx, neverLinger)
		if l.reader != nil && l.reader.next > stats.Last {
			break
		}
	}
	return err
}

// Follow keeps up with a busy writer, in full batches. Once done is closed it ends as Flush does. It does not retry.
func (l *Loop) Follow(ctx context.Context, done <-chan struct{}) error {
	untilDone := func(ctx context.Context) (isDue bool, err error) {
		if isClosed(done) {
			return true, nil
		}
		select {
		case <-ctx.Done():
		case <-done:
		case <-time.After(gatherPause):
		}
		return false, ctx.Err()
	}
	for !isClosed(done) {
		if err := l.step(ctx, untilDone); err != nil {
			return err
		}
	}
	return l.Flush(ctx)
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// Run writes frames as they come, and retries failures. It returns when ctx ends,
// with nil, or when the ring is of no more use. It may leave frames lingering,
// which Flush then writes.
func (l *Loop) Run(ctx context.Context) error {
	var pause time.Duration
	for {
		err := l.step(ctx, l.linger)
		switch {
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, ring.ErrReplaced):
			return errors.Join(err, l.Flush(ctx)) // the mapping still has the last frames
		case errors.Is(err, ring.ErrClosed), errors.Is(err, ring.ErrTruncated), errors.Is(err, ring.ErrHeader):
			return err
		}
		if l.options.Report != nil && (err != nil || pause > 0) {
			l.options.Report(err)
		}
		if err == nil {
			pause = 0
			continue
		}
		pause = min(max(2*pause, l.options.Backoff), 300*l.options.Backoff)
		l.backOff(ctx, pause/2+rand.N(pause/2+1))
	}
}

// backOff lets a nudge cut a long pause short, but not so that a stream of them ends all pausing.
func (l *Loop) backOff(ctx context.Context, pause time.Duration) {
	var nudges chan struct{}
	for heed, over := time.After(minNudgedPause), time.After(pause); ; nudges = l.nudges {
		select {
		case <-heed:
			continue
		case <-ctx.Done():
		case <-nudges:
		case <-over:
		}
		return
	}
}

// step writes one batch. After a failure it is not known what the sink holds, so
// the next step asks again.
func (l *Loop) step(ctx context.Context, linger lingerFunc) error {
	err := ctx.Err()
	if err == nil && l.reader == nil {
		err = l.resume(ctx)
	}
	if err == nil {
		err = l.gather(ctx, linger)
	}
	if err == nil && len(l.batch.frames) > 0 {
		err = l.write(ctx)
		if err == nil {
			err = l.cursor.Commit(l.reader.next - 1)
		}
	}
	if l.options.Preparer != nil {
		l.options.Preparer.Discard()
	}
	l.batch.reset()
	if err != nil {
		l.reader = nil
		return fmt.Errorf("%s: %w", l.name, err)
	}
	return nil
}

func (l *Loop) resume(ctx context.Context) error {
	seq, err := l.sink.Position(ctx)
	if errors.Is(err, ErrNoPosition) {
		seq = l.cursor.Seq()
		err = nil
	}
	if err != nil {
		return err
	}
	l.reader = l.log.NewReader(seq + 1)
	return l.cursor.Commit(l.reader.next - 1)
}

func (l *Loop) gather(ctx context.Context, linger lingerFunc) error {
	b := &l.batch
	for {
		f, err := l.reader.Next()
		switch {
		case err == nil:
			b.add(f, l.reader.isBorrowed, l.options.BatchBytes)
			if l.options.Preparer != nil {
				l.options.Preparer.Prepare(b.frames[len(b.frames)-1])
			}
			b.urgent = b.urgent || l.options.Urgent != nil && l.options.Urgent(f.Payload)
			full := b.sizeBytes >= l.options.BatchBytes && !f.More
			if full || l.last != 0 && f.Seq >= l.last {
				return nil
			}
		case !errors.Is(err, io.EOF):
			return err
		default:
			isDue, err := linger(ctx)
			if isDue || err != nil {
				return err
			}
		}
	}
}

// lingerFunc is called when a batch has room, and the log has no more frames. It says that the batch is due, or waits a while.
type lingerFunc func(context.Context) (isDue bool, err error)

func neverLinger(context.Context) (isDue bool, err error) { return true, nil }

// linger goes by the options.
func (l *Loop) linger(ctx context.Context) (isDue bool, err error) {
	b := &l.batch
	if len(b.frames) > 0 && (b.urgent || time.Since(b.began) >= l.options.Linger) {
		return true, nil
	}
	return false, l.await(ctx)
}

// await returns when there is a new frame, or the batch is due.
func (l *Loop) await(ctx context.Context) error {
	if len(l.batch.frames) == 0 {
		return l.log.Ring.Wait(ctx, l.reader.next)
	}
	time.Sleep(gatherPause)
	due, cancel := context.WithDeadline(ctx, l.batch.began.Add(l.options.Linger))
	nudged := make(chan bool)
	go func() {
		select {
		case <-l.nudges:
			cancel()
			nudged <- true
		case <-due.Done():
			nudged <- false
		}
	}()
	err := l.log.Ring.Wait(due, l.reader.next)
	expired := due.Err() != nil
	cancel()
	l.batch.urgent = <-nudged
	if expired {
		return ctx.Err()
	}
	return err
}

func (l *Loop) write(ctx context.Context) error {
	if err := l.log.syncThrough(l.batch.frames[len(l.batch.frames)-1].Seq); err != nil {
		return err
	}
	return l.sink.Write(ctx, l.batch.frames)
}
