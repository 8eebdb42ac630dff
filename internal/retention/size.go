package retention

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reel/reel/flush/lake"
	"github.com/reel/reel/internal/store"
	"github.com/reel/reel/ring/durable"
)

// What a sandbox writes, or a stranger puts in the bucket, must not push out another's sessions. So each source is
// measured apart: its sessions expire only while it and the home's own logs are together over max_size.

const (
	// A source that is over the limit is taken down by a part in slackShare more, so that this is not due every hour.
	slackShare = 20
	// maxGrowth bounds how many bytes of the store are counted for each byte of the home's own archive, where there are
	// other sources. The lake and the index are shared, and a sandbox could choose what swells them. It is usually about 2.7.
	maxGrowth = 3
)

// source is where logs come from: a sandbox's spool by its path, or one of these.
type source string

const (
	ownSource    source = ""
	pulledSource source = "pulled"
)

func sourceOf(log store.Log) source {
	switch {
	case log.Pulled:
		return pulledSource
	case log.Own:
		return ownSource
	default:
		return source("spool " + log.Spool)
	}
}

// usage is the store's size, and each source's part in it.
type usage struct {
	totalBytes int64
	bySource   map[source]int64
}

// countedFor returns the bytes that a source's sessions answer for.
func (u usage) countedFor(s source) int64 {
	if s == ownSource {
		return u.bySource[s]
	}
	return u.bySource[s] + u.bySource[ownSource]
}

// shrink measures after each round, since what a session takes on the disk can only be guessed.
func (r *run) shrink(ctx context.Context) error {
	for rounds, pickedAny := 0, true; ; rounds++ {
		u, err := r.measureRepacked(ctx)
		if err != nil {
			return err
		}
		for s := range u.bySource {
			r.over[s] = r.over[s] || u.countedFor(s) > r.report.MaxSizeBytes
		}
		if !pickedAny || rounds == maxRounds || r.excessOf(u) == 0 {
			r.report.SizeBytes = u.totalBytes
			r.report.Held = countHolds(r.holds)
			r.report.SharedOver = u.totalBytes > r.report.MaxSizeBytes && r.excessOf(u) == 0
			return nil
		}
		pickedAny, err = r.round(ctx, func(c *census) []*session { return r.pickForRoom(c, u) })
		if err != nil {
			return err
		}
	}
}

// measureRepacked keeps sessions from expiring for room that compression would give. An expiry itself leaves what it rewrites loose.
func (r *run) measureRepacked(ctx context.Context) (usage, error) {
	u, err := r.measure(ctx)
	isOver := u.totalBytes > r.report.MaxSizeBytes || r.excessOf(u) > 0
	if err != nil || !isOver || r.Repack == nil || !r.Repack(ctx) {
		return u, err
	}
	return r.measure(ctx)
}

// excessFor returns how many bytes a source has still to give up.
func (r *run) excessFor(u usage, s source) int64 {
	if !r.over[s] {
		return 0
	}
	return max(u.countedFor(s)-r.report.MaxSizeBytes+r.report.MaxSizeBytes/slackShare, 0)
}

func (r *run) excessOf(u usage) (most int64) {
	for s := range u.bySource {
		most = max(most, r.excessFor(u, s))
	}
	return most
}

// pickForRoom picks the longest idle sessions that should free half of the excess, or all of a small one.
func (r *run) pickForRoom(c *census, measured usage) (picked []*session) {
	weights := map[source]int64{}
	for _, s := range c.idleFirst {
		for log, summary := range s.inLogs {
			weights[c.sources[log]] += weightOf(summary)
		}
	}
	u := usage{bySource: maps.Clone(measured.bySource)}
	leftBytes := r.excessOf(u) / 2
	if leftBytes < r.report.MaxSizeBytes/slackShare {
		leftBytes = 0
	}
	mustStay := func(s *session) bool {
		for log := range s.inLogs {
			if r.excessFor(u, c.sources[log]) == 0 {
				return true
			}
		}
		return s.hold != ""
	}
	var pickedWeight int64
	seen := map[*session]bool{}
	staying := map[*session]bool{}
	isNeeded := func(s *session) bool {
		return slices.ContainsFunc(s.neededBy, func(other *session) bool { return staying[other] })
	}
	for _, idle := range c.idleFirst {
		if !seen[idle] && mustStay(idle) { // its forks may still go
			seen[idle] = true
			staying[idle] = true
		}
		together := reach(idle, dependentsOf, seen)
		if slices.ContainsFunc(together, mustStay) || slices.ContainsFunc(together, isNeeded) {
			for _, s := range together {
				staying[s] = true
			}
			continue
		}
		for _, s := range together {
			pickedWeight += s.weight()
			for log, summary := range s.inLogs {
				from := c.sources[log]
				u.bySource[from] -= share(measured.bySource[from], weightOf(summary), weights[from])
			}
		}
		picked = append(picked, together...)
		if len(picked) > 0 && r.excessOf(u) <= leftBytes || pickedWeight >= maxRoundBytes {
			break
		}
	}
	return picked
}

// share returns amount × part / whole, which can overflow as integers.
func share(amount, part, whole int64) int64 {
	return int64(float64(amount) * float64(part) / float64(max(whole, 1)))
}

// measure divides the store among the sources as the archive is divided.
func (r *run) measure(ctx context.Context) (u usage, err error) {
	view, err := r.View()
	if err != nil {
		return u, err
	}
	defer view.Close()
	archived := map[source]int64{}
	var archivedBytes int64
	for _, log := range view.Logs {
		sizeBytes := sizeOf(log.Archive.Dir)
		archived[sourceOf(log)] += sizeBytes
		archivedBytes += sizeBytes
	}
	u = usage{totalBytes: storeBytes(ctx, r.store()), bySource: map[source]int64{}}
	for s, sizeBytes := range archived {
		u.bySource[s] = share(u.totalBytes, sizeBytes, archivedBytes)
	}
	if own := archived[ownSource]; own < archivedBytes {
		u.bySource[ownSource] = min(u.bySource[ownSource], own*maxGrowth)
	}
	return u, ctx.Err()
}

// storeBytes leaves out what no expiry would free: damaged files, frames on their way in, and the lake's files that wait to be deleted.
func storeBytes(ctx context.Context, s store.Store) int64 {
	lakeBytes, _ := lake.Lake(s.LakeDir()).SizeBytes(ctx) // one that cannot be read counts once it is rebuilt
	return lakeBytes + sizeOf(string(s), s.DamagedDir(), filepath.Join(string(s), "bodies"), filepath.Join(s.LakeDir(), "data"))
}

// sizeOf leaves out what it cannot read, and files that are not finished. It follows links, as to an archive on another disk.
func sizeOf(dir string, skipped ...string) (sizeBytes int64) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		info, err := os.Stat(path)
		switch {
		case err != nil, slices.Contains(skipped, path), strings.HasPrefix(entry.Name(), durable.TempPrefix):
		case info.IsDir():
			sizeBytes += sizeOf(path, skipped...)
		case !strings.HasSuffix(path, "-wal"):
			sizeBytes += info.Size()
		}
	}
	return sizeBytes
}
