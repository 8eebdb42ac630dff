package restore

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/internal/term"
)

// Point is the beginning of a generation.
type Point struct {
	plan      session.Plan
	sizeBytes int64
	time      time.Time
}

func (p *Point) String() string {
	return fmt.Sprintf("%s, with %s of the %s in generation %d",
		term.Time(p.time), term.Size(p.sizeBytes), term.Size(p.plan.SizeBytes()), p.plan.Generation)
}

// lastHealthy returns the point with the latest message before which there is no error, or nil.
func lastHealthy(c *session.Catalog, t *session.Transcript, recorded []io.ReaderAt) (best *Point, err error) {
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

func (p *Point) measure(c *session.Catalog, recorded []io.ReaderAt) error {
	var scratch session.Scratch
	defer scratch.Close()
	text, err := scratch.Add(c, p.plan)
	if err == nil {
		p.sizeBytes, p.time, _ = transcript.HealthyPrefix(text, recorded...) // what cannot be checked has no healthy point
	}
	return err
}
