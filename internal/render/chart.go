package render

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/internal/term"
)

// The two drawings share one time axis. Lengths are in the units of page.html's viewBox.
const (
	chartLeft, chartRight = 144.0, 992.0
	laneHeight            = 20.0
	plotTop, plotBottom   = 10.0, 150.0
	minBarWidth           = 2.5
	maxToolLanes          = 10
	laneLabelWidth        = 14
	axisSteps             = 5
)

type chart struct {
	Left, Right float64
	// Height is that of the lanes together, and Bottom the plot's.
	Height, Bottom float64
	Lanes          []mark
	Bars           []bar
	Ticks          []mark
	Pauses         []bar
	Compactions    []bar
	// Line is the path of the context's size, and Area the same closed along the axis.
	Line, Area string
	Levels     []mark
	Samples    []bar
}

// mark is a label at a place on one axis.
type mark struct {
	At    float64
	Label string
}

type bar struct {
	X, Y, Width float64
	Class, Tip  string
	Item        *session.Item
}

// chartOf returns nil if nothing in the conversation has a time.
func chartOf(d Document) *chart {
	var times []time.Time
	for it := range d.Session.All() {
		times = append(times, it.Time, it.Time.Add(it.Took()))
	}
	for _, s := range timedRequests(d.Session) {
		times = append(times, s.Time)
	}
	a := newAxis(times, chartLeft, chartRight)
	if len(a.times) == 0 {
		return nil
	}
	c := &chart{Left: chartLeft, Right: chartRight, Bottom: plotBottom}
	c.addTimes(a)
	c.addLanes(a, d)
	c.addContext(a, timedRequests(d.Session))
	return c
}

func (c *chart) addTimes(a axis) {
	layout := time.TimeOnly
	if a.at(0).Local().Format(time.DateOnly) != a.at(1).Local().Format(time.DateOnly) {
		layout = "Jan 2 15:04"
	}
	for i := range axisSteps + 1 {
		share := float64(i) / axisSteps
		c.Ticks = append(c.Ticks, mark{tenths(chartLeft + share*(chartRight-chartLeft)), a.at(share).Local().Format(layout)})
	}
	for i := 1; i < len(a.times); i++ {
		if pause, x := a.times[i].Sub(a.times[i-1]), a.x(a.times[i-1]); pause > maxPause {
			c.Pauses = append(c.Pauses, bar{X: x, Width: tenths(a.x(a.times[i]) - x), Tip: "No event for " + span(pause)})
		}
	}
}

// addLanes gives the prompts a lane, and one to each of the most used tools.
func (c *chart) addLanes(a axis, d Document) {
	counts := map[string]int{}
	for it := range d.Session.All() {
		if it.Kind == transcript.Call {
			counts[it.Tool]++
		}
	}
	tools := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	lanes := map[string]int{}
	others := 0
	c.addLane("Prompts")
	for i, tool := range tools {
		lanes[tool] = len(c.Lanes)
		if i < maxToolLanes-1 || len(tools) == maxToolLanes {
			c.addLane(fmt.Sprintf("%s (%d)", term.Cut(oneLine(tool, maxLabelBytes), laneLabelWidth), counts[tool]))
		} else {
			others += counts[tool]
		}
	}
	if others > 0 {
		c.addLane(fmt.Sprintf("Others (%d)", others))
	}
	for it := range d.Session.All() {
		if !it.Time.IsZero() {
			c.addBar(a, it, lanes[it.Tool])
		}
	}
	// Later bars cover earlier ones, and a failure must stay in sight.
	slices.SortStableFunc(c.Bars, func(a, b bar) int { return cmp.Compare(layers[a.Class], layers[b.Class]) })
}

var layers = map[string]int{"open": 1, "failed": 2}

func (c *chart) addLane(label string) {
	c.Lanes = append(c.Lanes, mark{c.Height, label})
	c.Height += laneHeight
}

func (c *chart) addBar(a axis, it *session.Item, lane int) {
	b := bar{X: a.x(it.Time), Item: it, Tip: term.Time(it.Time) + "\n"}
	b.Width = max(tenths(a.x(it.Time.Add(it.Took()))-b.X), minBarWidth)
	switch it.Kind {
	case transcript.Prompt:
		b.Class = "prompt"
		b.Tip += oneLine(it.Text, maxLabelBytes)
		c.Bars = append(c.Bars, b)
	case transcript.Boundary:
		b.Tip += "Compaction " + compaction(it.Compaction)
		c.Compactions = append(c.Compactions, b)
	case transcript.Call:
		subject := it.Action().Subject
		b.Y = c.Lanes[lane].At
		b.Class = "call"
		b.Tip += fmt.Sprint(oneLine(it.Tool, maxLabelBytes), " ", oneLine(subject, maxLabelBytes), "\n", outcome(it))
		if it.Failed() {
			b.Class = "failed"
		} else if it.Result == nil {
			b.Class = "open"
		}
		c.Bars = append(c.Bars, b)
	}
}

// timedRequests returns those of the main thread that have a place on the chart.
func timedRequests(s *session.Session) []*session.Request {
	return slices.DeleteFunc(slices.Clone(s.Requests), func(r *session.Request) bool { return r.Time.IsZero() || r.ContextTokens() <= 0 })
}

func (c *chart) addContext(a axis, samples []*session.Request) {
	peak := float64(peakOf(samples))
	if peak == 0 {
		return
	}
	step := roundStep(peak / 4)
	top := math.Ceil(peak/step) * step
	y := func(tokens float64) float64 { return tenths(plotBottom - (plotBottom-plotTop)*tokens/top) }
	for level := 0.0; level <= top; level += step {
		c.Levels = append(c.Levels, mark{y(level), strings.ReplaceAll(humanize.SIWithDigits(level, 1, ""), " ", "")})
	}
	samples = slices.SortedStableFunc(slices.Values(samples), func(a, b *session.Request) int { return a.Time.Compare(b.Time) })
	var line strings.Builder
	for i, s := range samples {
		x := a.x(s.Time)
		end := chartRight
		if i+1 < len(samples) {
			end = a.x(samples[i+1].Time)
		}
		if i == 0 {
			fmt.Fprintf(&line, "M%g %g", x, y(float64(s.ContextTokens())))
		}
		fmt.Fprintf(&line, "V%gH%g", y(float64(s.ContextTokens())), end)
		if end > x {
			c.Samples = append(c.Samples, bar{X: x, Width: tenths(end - x), Tip: term.Time(s.Time) + "\n" + humanize.Comma(s.ContextTokens()) + " tokens"})
		}
	}
	c.Line = line.String()
	c.Area = fmt.Sprintf("%sV%gH%gZ", c.Line, plotBottom, a.x(samples[0].Time))
}

// roundStep returns the first of 1, 2, 5, 10, 20 and so on that is at least least.
func roundStep(least float64) float64 {
	for power := 1.0; ; power *= 10 {
		for _, factor := range [...]float64{1, 2, 5} {
			if factor*power >= least {
				return factor * power
			}
		}
	}
}
