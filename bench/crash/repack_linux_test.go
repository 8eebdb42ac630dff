package crash

import (
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

const repacksPerLife = 4

// repackRun counts the segments that were replaced.
type repackRun struct {
	powerRun
	replaced int
}

func TestRepacking(t *testing.T) {
	r := &repackRun{powerRun: powerRun{rig: newRig(t, programs, true), tracer: newTracer(t, true)}}
	done, count, err := lives(*repacks, r.repack)
	if err != nil {
		t.Fatal(err)
	}
	if *long && (r.replaced == 0 || r.replaced == done) {
		t.Error("the runs were not stopped on both sides of a replacement")
	}
	t.Logf("%d repackings in %d lives from seed %d: %d were killed, and %d had replaced a segment by then; %d frames audited",
		done, count, *firstSeed, r.running, r.replaced, r.frames)
}

// repack stops a flush at some change to the archive or its index, each time with enough new text to repack.
func (r *repackRun) repack(seed uint64) (int, error) {
	l := r.newLife(seed, false, "REEL_RING_SIZE=1MiB")
	l.companion = func() *process { return l.emit(l.random, true) }
	for n := range repacksPerLife {
		for range 3 {
			l.growBy(noise(l.random, 200_000))
		}
		if err := l.importer(l.random).run(); err != nil {
			return n, err
		}
		before := l.firstSegment()
		if err := r.interrupt(l, l.flushOnce(), atArchiveChange(l.random.IntN(12))); err != nil {
			return n, err
		}
		if l.firstSegment() != before {
			r.replaced++
		}
	}
	frames, err := l.audit()
	r.frames += frames
	return repacksPerLife, err
}

// noise is text that only shrinks by half.
func noise(random *rand.Rand, sizeBytes int) string {
	b := make([]byte, sizeBytes/2)
	for i := range b {
		b[i] = byte(random.Uint32())
	}
	return hex.EncodeToString(b)
}

func atArchiveChange(n int) stopper {
	return func(c call) bool {
		switch filepath.Base(filepath.Dir(filepath.Dir(c.file))) {
		case "archive", "index":
			n--
		}
		return n < 0
	}
}

// firstSegment returns the header of the oldest segment, whose marker is new after each replacement.
func (l *life) firstSegment() string {
	paths, _ := filepath.Glob(l.disk + "/home/store/archive/*/*.avro")
	if len(paths) == 0 {
		return ""
	}
	content, _ := os.ReadFile(paths[0])
	return fmt.Sprintf("%.1200s", content)
}
