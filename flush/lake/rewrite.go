package lake

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/flush/lake/internal/ducklake"
)

type eventKey struct {
	log string
	seq uint64
}

func (k eventKey) compare(other eventKey) int {
	return cmp.Or(cmp.Compare(k.log, other.log), cmp.Compare(k.seq, other.seq))
}

// rewriteUpToDate leaves the writer's lock to others until only what they have added meanwhile is left to prepare.
// Afterwards it frees the disk that it can.
func rewriteUpToDate(ctx context.Context, l *ducklake.Lake, prepare, commit func(context.Context) error) error {
	if err := updateIfOld(ctx, l, nil); err != nil {
		return err
	}
	l.Use(schema())
	if err := prepare(ctx); err != nil {
		return err
	}
	if err := commitLocked(ctx, l, prepare, commit); err != nil {
		return err
	}
	if _, err := l.Cleanup(ctx); err != nil && !errors.Is(err, ducklake.ErrInUse) {
		return err
	}
	l.ShrinkCatalog()
	return nil
}

func commitLocked(ctx context.Context, l *ducklake.Lake, prepare, commit func(context.Context) error) error {
	if err := lockUpToDate(ctx, l); err != nil {
		return err
	}
	defer l.Unlock()
	for {
		err := prepare(ctx)
		if err == nil {
			err = commit(ctx)
		}
		if !errors.Is(err, ducklake.ErrMerged) { // each such merge leaves fewer files, or tighter ones, so this ends
			return err
		}
	}
}

// commitRewrite also deletes the stale notes, and adds the rows that the events give.
func commitRewrite(ctx context.Context, l *ducklake.Lake, rewrite *ducklake.Rewrite, events map[eventKey]*codec.Event, stale ducklake.Notes) error {
	b, err := newBatch(func(name string) (string, error) {
		if _, isStale := stale[name]; isStale {
			return "", nil
		}
		return l.Note(name)
	})
	if err != nil {
		return err
	}
	for _, key := range slices.SortedFunc(maps.Keys(events), eventKey.compare) {
		if err := b.derive(key.log, events[key]); err != nil {
			return err
		}
	}
	b.finish()
	notes := maps.Clone(stale)
	maps.Copy(notes, b.notes)
	return rewrite.Commit(ctx, b.rows, notes)
}
