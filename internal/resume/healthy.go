package resume

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/internal/plain"
	"github.com/reel/reel/internal/restore"
)

// Point is the beginning of a generation.
type Point struct {
	plan      restore.Plan
	sizeBytes int64
	time      time.Time
}

func (p *Point) String() string {
	return fmt.Sprintf("%s, with %s of the %s in generation %d", plain.Time(p.time), plain.Size(p.sizeBytes), plain.Size(p.plan.SizeBytes()), p.plan.Generation)
}

// lastHealthy returns the point with the latest message before which there is no error, or nil.
func lastHealthy(c *restore.Catalog, t *restore.Transcript, recorded []io.ReaderAt) (best *Point, err error) {
	// The generations after the default hold no conversation.
	latest, _ := t.Latest()
	for _, g := range slices.Backward(t.Generations[:latest.Generation]) {
		p := &Point{plan: t.Plan(g)}
		if err := p.measure(c, recorded); err != nil {
			return nil, err
		}
		if p.sizeBytes > 0 && (best == nil || p.time.After(best.time)) {
			best = p
		}
		if p.sizeBytes > 0 && p.sizeBytes == p.plan.SizeBytes() {
			break
		}
	}
	return best, nil
}

func (p *Point) measure(c *restore.Catalog, recorded []io.ReaderAt) error {
	var scratch restore.Scratch
	defer scratch.Close()
	text, err := scratch.Add(c, p.plan)
	if err == nil {
		p.sizeBytes, p.time, _ = transcript.HealthyPrefix(text, recorded...) // what cannot be checked has no healthy point
	}
	return err
}
