package cursor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"strings"

	"github.com/reel/reel/ring"
	"github.com/reel/reel/ring/durable"
)

const (
	suffix       = ".cursor"
	maxNameBytes = 64
	nameLetters  = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
)

// Options configure Open.
type Options struct {
	// Passive cursors hold no space in the ring and release none.
	Passive bool
}

// Cursor is one named reader's place in a ring.
type Cursor struct {
	ring   *ring.Ring
	file   *os.File
	slot   slot
	reader *ring.Reader
}

func validName(name string) bool {
	return name != "" && len(name) <= maxNameBytes && strings.Trim(name, nameLetters) == ""
}

func pathOf(r *ring.Ring, name string) (string, error) {
	if !validName(name) {
		return "", fmt.Errorf("cursor name %q must be 1 to %d letters, digits, dashes or underscores", name, maxNameBytes)
	}
	return r.Path() + "." + name + suffix, nil
}

// Open opens the cursor of that name, or creates it before the ring's oldest
// frame. A cursor that belongs to an earlier ring, or whose slots are both
// damaged, also starts there: it may repeat frames and never skips one.
//
// A read-only ring's cursors can be listed but not opened.
func Open(r *ring.Ring, name string, options Options) (*Cursor, error) {
	path, err := pathOf(r, name)
	if err != nil {
		return nil, err
	}
	if r.ReadOnly() {
		return nil, fmt.Errorf("open %s: %w", path, ring.ErrReadOnly)
	}
	file, _, err := durable.OpenRegular(path, os.O_RDWR)
	if errors.Is(err, fs.ErrNotExist) {
		err = durable.PublishBytes(path, slot{passive: options.Passive, log: r.ID()}.encodeFile())
		if err == nil || errors.Is(err, fs.ErrExist) {
			file, _, err = durable.OpenRegular(path, os.O_RDWR)
		}
	}
	if err != nil {
		return nil, err
	}
	c := &Cursor{ring: r, file: file}
	if err := c.load(options); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return c, nil
}

func (c *Cursor) load(options Options) error {
	err := durable.TryLock(c.file, durable.Exclusive)
	if errors.Is(err, durable.ErrLocked) {
		return fmt.Errorf("%s: %w", c.file.Name(), ErrBusy)
	}
	if err != nil {
		return err
	}
	stored, intact, err := readSlots(c.file)
	if err != nil {
		return err
	}
	stats, err := c.ring.Stats()
	if err != nil {
		return err
	}
	// A ring restored from a backup can be behind its cursors.
	c.slot = slot{passive: options.Passive, count: stored.count, log: c.ring.ID(), seq: min(stored.in(c.ring), stats.Last)}
	if stored.count == 0 || stored.log != c.slot.log {
		c.slot.seq = stats.First - 1
	}
	c.reader = c.ring.NewReader(c.slot.seq + 1)
	if intact && c.slot == stored && stored.count > 0 {
		return nil
	}
	return errors.Join(c.write(c.slot.seq), c.write(c.slot.seq))
}

// Seq returns the last frame committed, or the one before the cursor's first.
func (c *Cursor) Seq() uint64 { return c.slot.seq }

// Lag returns how many frames the ring has been given after the last one committed.
func (c *Cursor) Lag() (uint64, error) {
	stats, err := c.ring.Stats()
	return stats.Last - min(c.slot.seq, stats.Last), err
}

// Next returns the next frame: after Open, the one that follows the last commit.
// At the tail it sleeps until there is one or ctx ends. It commits nothing. The
// payload and the other errors are those of [ring.Reader.Next].
func (c *Cursor) Next(ctx context.Context) (ring.Frame, error) { return c.reader.Await(ctx) }

// Follow yields what Next would return, as [ring.Ring.Follow] does. It commits nothing.
func (c *Cursor) Follow(ctx context.Context) iter.Seq2[ring.Frame, error] {
	return c.reader.Follow(ctx)
}

// Commit durably records that frames up to and including seq are done with, and
// then releases what no other cursor still needs. It syncs the ring first if need
// be, so that a position is never ahead of its data.
//
// It waits for the disk up to three times, however many frames it covers. See the package's page for how often to call it.
func (c *Cursor) Commit(seq uint64) error {
	stats, err := c.ring.Stats()
	if err != nil {
		return err
	}
	if seq > stats.Last {
		return fmt.Errorf("%s: cannot commit frame %d of a ring that ends at %d", c.file.Name(), seq, stats.Last)
	}
	if seq > stats.Synced {
		if err := c.ring.Sync(); err != nil {
			return err
		}
	}
	if seq != c.slot.seq {
		if err := c.write(seq); err != nil {
			return err
		}
	}
	if c.slot.passive {
		return nil
	}
	return releaseUnheld(c.ring)
}

func (c *Cursor) write(seq uint64) error {
	next := c.slot
	next.count, next.seq = next.count+1, seq
	if _, err := c.file.WriteAt(next.encode(), next.offset()); err != nil {
		return err
	}
	if err := c.file.Sync(); err != nil {
		return err
	}
	c.slot = next
	return nil
}

// Close frees the cursor for another process. It goes on holding space.
func (c *Cursor) Close() error { return c.file.Close() }

// Remove closes the cursor and deletes it, so that it holds no more space.
func (c *Cursor) Remove() error {
	return errors.Join(os.Remove(c.file.Name()), c.file.Close(), releaseUnheld(c.ring))
}
