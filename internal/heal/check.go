package heal

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"os"
	"slices"
	"time"

	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/internal/store"
)

// overdueAge is when a segment is checked whatever the budget. It leaves two days of the week for that to happen.
const overdueAge = 5 * 24 * time.Hour

// Pace bounds one Check. The segments that were checked longest ago come first.
type Pace struct {
	// BudgetBytes is how much is read besides what is overdue.
	BudgetBytes int64
	// BytesPerSecond is 0 for no limit.
	BytesPerSecond int64
}

var (
	// Background is for a running flusher, which checks each time that it runs the detectors.
	Background = Pace{BudgetBytes: 64 << 20, BytesPerSecond: 32 << 20}
	// Sweep is for the daily sweep.
	Sweep = Pace{BudgetBytes: 1 << 30, BytesPerSecond: 256 << 20}
	// Whole checks everything at once.
	Whole = Pace{BudgetBytes: math.MaxInt64}
)

// Checked counts what a Check read, of all that there is.
type Checked struct {
	Bytes, TotalBytes int64
	// Damaged is true for the id of each log in which it found damage.
	Damaged map[string]bool
}

// schedule is a cache of when things were last done.
type schedule struct {
	// Segments has the time of each one's last check, by its log and name.
	Segments map[string]time.Time `json:"segments"`
	// Searched is when every copy was last searched for the losses that Losses sums up.
	Searched time.Time `json:"searched,omitzero"`
	Losses   string    `json:"losses,omitempty"`
}

func (h *Healer) loadSchedule() schedule {
	var s schedule
	text, _ := os.ReadFile(h.Store.SchedulePath())
	if json.Unmarshal(text, &s) != nil {
		return schedule{}
	}
	return s
}

// saveSchedule may fail: then the work is only done again.
func (h *Healer) saveSchedule(s schedule) { _ = store.SaveCache(h.Store.SchedulePath(), s) }

// target is one segment to check.
type target struct {
	log      store.Log
	part     archive.Part
	released uint64
	checked  time.Time
}

func (t target) key() string { return t.log.ID + "/" + t.part.Name }

// Check reads stored blocks, and marks as suspect each log in which one is damaged.
// It checks a log that is suspect already whole, and clears the mark if nothing is wrong.
func (h *Healer) Check(ctx context.Context, pace Pace) (checked Checked, err error) {
	err = h.withLogs(func(logs []store.Log) error {
		plan := h.loadSchedule()
		targets, err := listTargets(logs, plan, time.Now())
		if err != nil || len(targets) == 0 {
			return err
		}
		doubted := map[string]bool{}
		for _, log := range h.suspects(logs) {
			doubted[log.ID] = true
		}
		plan.Segments = map[string]time.Time{}
		for _, t := range targets {
			plan.Segments[t.key()] = t.checked
			checked.TotalBytes += t.part.SizeBytes
		}
		defer h.saveSchedule(plan)

		checked.Damaged = map[string]bool{}
		began := time.Now()
		for _, t := range targets {
			if checked.Bytes >= pace.BudgetBytes && time.Since(t.checked) < overdueAge && !doubted[t.log.ID] {
				continue
			}
			if err := pace.wait(ctx, began, checked.Bytes); err != nil {
				return err
			}
			damage, err := t.log.Archive.Check(t.part, t.released)
			if err != nil {
				return err
			}
			checked.Bytes += t.part.SizeBytes
			plan.Segments[t.key()] = time.Now()
			if !damage.None() {
				checked.Damaged[t.log.ID] = true
				h.Store.Suspect(t.log.ID)
			}
		}
		for log := range doubted {
			if !checked.Damaged[log] {
				err = errors.Join(err, h.Store.Clear(log), h.Store.ForgetListing())
			}
		}
		return err
	})
	return checked, err
}

// listTargets returns the segments, the one that was checked longest ago first.
func listTargets(logs []store.Log, plan schedule, now time.Time) ([]target, error) {
	var targets []target
	for _, log := range logs {
		parts, released, err := log.Parts()
		if err != nil {
			return nil, err
		}
		for _, part := range parts {
			t := target{log: log, part: part, released: released}
			if last := plan.Segments[t.key()]; !last.After(now) { // else the clock has gone back
				t.checked = last
			}
			if !part.Missing { // that shows as a loss with no check
				targets = append(targets, t)
			}
		}
	}
	slices.SortStableFunc(targets, func(a, b target) int { return a.checked.Compare(b.checked) })
	return targets, nil
}

// wait returns when the pace allows more to be read. The first second's worth is free.
func (p Pace) wait(ctx context.Context, began time.Time, doneBytes int64) error {
	if p.BytesPerSecond == 0 {
		return ctx.Err()
	}
	earned := time.Duration(float64(doneBytes) / float64(p.BytesPerSecond) * float64(time.Second))
	select {
	case <-ctx.Done():
	case <-time.After(earned - time.Second - time.Since(began)):
	}
	return ctx.Err()
}
