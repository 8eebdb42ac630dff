package daemon

import (
	"context"
	"errors"
	"runtime/debug"
	"slices"
	"time"

	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/ring"
)

// The sinks compress quickly, in pieces as small as they come. Repacking compresses those again, harder and in large pieces.

const (
	// repackLimitBytes of tight blocks take a few seconds. One round does no more for the archive, and about as much for the lake.
	repackLimitBytes = 12 << 20
	// A running flusher looks for such work this soon after it starts or has found some, and otherwise this often.
	repackPause    = 10 * time.Second
	repackInterval = 10 * time.Minute
	// bulkFrames that the sinks take within repackPause show an import, which needs the cores and the memory more.
	bulkFrames = 2000
)

// repacked is what one round did.
type repacked struct {
	archiveBytes int64
	lake         bool
}

func (r repacked) isEmpty() bool { return r.archiveBytes == 0 && !r.lake }

func (r repacked) mayLeaveMore() bool { return r.archiveBytes >= repackLimitBytes || r.lake }

// repack does one round, and reports whether there may be more to do.
// It only warns of a failure, which costs nothing but room.
func (f *Flusher) repack(ctx context.Context) (more bool) {
	if len(f.Only) > 0 {
		return false
	}
	round, err := f.repackRound(ctx)
	f.warnUnlessEnded(ctx, err)
	return err == nil && round.mayLeaveMore()
}

func (f *Flusher) repackRound(ctx context.Context) (round repacked, err error) {
	if err := f.present(); err != nil {
		return round, err
	}
	round.archiveBytes, err = f.repackArchives(ctx)
	if f.Settings.Lake.Enabled && f.Settings.Check(config.LakeTable) == nil {
		var lakeErr error
		round.lake, lakeErr = f.Lake().Repack(ctx)
		err = errors.Join(err, lakeErr)
	}
	if !round.isEmpty() {
		debug.FreeOSMemory()
	}
	return round, err
}

func (f *Flusher) repackArchives(ctx context.Context) (madeBytes int64, err error) {
	if slices.ContainsFunc(f.Spools(), hasUnknownHolder) {
		return 0, nil
	}
	logs, err := f.Store().LogInfos()
	for _, log := range logs {
		n, logErr := f.Store().Archive(log).Repack(ctx, repackLimitBytes-madeBytes)
		madeBytes += n
		err = errors.Join(err, logErr)
	}
	return madeBytes, err
}

// hasUnknownHolder is true while a flusher of the first release drains the spool. That one would append to a segment that is being replaced.
func hasUnknownHolder(sp spool.Spool) bool {
	_, pid := sp.Holder()
	return pid == 0 && sp.Locked()
}

// repackWholly is for one who is about to expire sessions for lack of room. It reports whether there was anything to repack.
func (f *Flusher) repackWholly(ctx context.Context) (foundAny bool) {
	for {
		round, err := f.repackRound(ctx)
		if err == nil && round.lake {
			_, err = f.Lake().Expire(ctx, time.Time{}) // only for the merged files
		}
		f.warnUnlessEnded(ctx, err)
		foundAny = foundAny || !round.isEmpty()
		if err != nil || !round.mayLeaveMore() || !pause(ctx, lockPoll) {
			return foundAny
		}
	}
}

// repackLoop repacks whenever there is enough to gain and the sinks have little to do, until ctx ends.
func (f *Flusher) repackLoop(ctx context.Context) {
	for {
		before := f.sinksProgress()
		if !pause(ctx, repackPause) {
			return
		}
		isBusy := f.sinksProgress() > before+bulkFrames
		if !isBusy && !f.repack(ctx) && !pause(ctx, repackInterval) {
			return
		}
	}
}

// sinksProgress adds up how far the sinks have got in the home's own ring. It is 0 if that cannot be read.
func (f *Flusher) sinksProgress() (frames uint64) {
	r, err := f.ownSpool().OpenRing(ring.Options{MustExist: true})
	if err != nil {
		return 0
	}
	defer r.Close()
	for _, name := range f.activeSinks() {
		position, _ := spool.Position(r, name)
		frames += position
	}
	return frames
}
