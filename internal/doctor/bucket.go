package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/reel/reel/flush/readahead"
	"github.com/reel/reel/internal/bucket"
	"github.com/reel/reel/internal/term"
)

// ExamineBucket audits every log in the bucket, with nothing from this home but
// its settings. A log that has uploaded within quiet may still be running, and
// its open sessions are let be, as are those of a log that last uploaded before since.
func (d *Doctor) ExamineBucket(ctx context.Context, since time.Time, quiet time.Duration) (_ []Finding, err error) {
	d.findings = []Finding{}
	d.remote, err = bucket.Open(ctx, d.Home, d.Settings)
	if err != nil {
		return nil, err
	}
	logs, err := d.remote.Logs(ctx)
	if err != nil {
		return nil, err
	}
	if len(logs) == 0 {
		return nil, d.remote.NoLogs()
	}
	type audited struct {
		*Doctor
		chain *chain
		err   error
	}
	chains := map[string]*chain{}
	// A fleet has many short logs, so the logs too are read side by side.
	for log, got := range readahead.Each(ctx, logs, parallelReads/2, func(ctx context.Context, log string) audited {
		one := audited{Doctor: &Doctor{Depth: d.Depth, remote: d.remote}, chain: &chain{log: log}}
		one.err = one.audit(ctx, one.chain)
		return one
	}) {
		if got.err != nil {
			return nil, got.err
		}
		chains[log] = got.chain
		d.findings = append(d.findings, got.findings...)
		d.Checked = d.Checked + got.Checked
		d.Read = d.Read + got.Read
	}
	for _, log := range logs {
		d.joinFork(chains[log], chains)
	}
	for _, log := range logs {
		if c := chains[log]; !c.uploaded.Before(since) {
			d.findUnended(c, quiet)
		}
	}
	return d.findings, nil
}

// joinFork checks that a fork has its beginning, and ends there the sessions that it carried on.
func (d *Doctor) joinFork(c *chain, chains map[string]*chain) {
	parent := chains[c.forkedFrom]
	if c.forkedFrom != "" && c.first > 1 && (parent == nil || parent.last+1 < c.first) {
		d.add(Finding{
			Detector: Absence, Log: c.forkedFrom, Next: remoteAdvice,
			Problem: fmt.Sprintf("log %s goes on from frame %d of %s, which is missing", c.log, c.first-1, d.remote.URL(c.forkedFrom)),
		})
	}
	// If the parent went on too, its sessions are its own to end.
	for child, steps := c, 0; parent != nil && parent.last < child.first && steps < len(chains); child, parent, steps = parent, chains[parent.forkedFrom], steps+1 {
		maps.DeleteFunc(parent.open, func(session string, open bool) bool {
			stillOpen, known := c.open[session]
			return open && known && !stillOpen
		})
	}
}

func (d *Doctor) findUnended(c *chain, quiet time.Duration) {
	open := slices.DeleteFunc(slices.Sorted(maps.Keys(c.open)), func(session string) bool { return !c.open[session] })
	if len(open) == 0 || quiet > 0 && time.Since(c.uploaded) < quiet {
		return
	}
	d.add(Finding{
		Detector: Absence, Log: c.log,
		Problem: fmt.Sprintf("log %s has %s that began and never ended (%s), and its last upload was at %s",
			c.log, term.Count(len(open), "session"), strings.Join(open, ", "), term.Time(c.uploaded)),
		Next: `unless it is still running, run "reel flush --once" on its machine; if that is gone, "reel pull" has all there is`,
	})
}
