// Package report holds the harness's results, and writes them as JSON, Markdown and SVG.
package report

import (
	"fmt"
	"math"
	"slices"
)

// Report is one run.
type Report struct {
	Machine Machine `json:"machine"`
	// Quick runs show that the harness works. Their figures mean nothing.
	Quick bool  `json:"quick"`
	Rows  []Row `json:"rows"`
}

// Row is one piece of work. Its first series is Reel's, and less is always better.
type Row struct {
	Name    string   `json:"name"`
	Work    string   `json:"work"`
	Unit    Unit     `json:"unit"`
	Series  []Series `json:"series"`
	Bars    []Bar    `json:"bars"`
	Charted bool     `json:"-"`
}

// Series is what one contender measured.
type Series struct {
	Name string `json:"name"`
	// Reference marks a yardstick, such as a limit, that does not do the work and so cannot win.
	Reference bool `json:"reference"`
	// Skipped says why there are no samples.
	Skipped string  `json:"skipped,omitempty"`
	Samples int     `json:"samples"`
	Median  float64 `json:"median"`
	Q1      float64 `json:"q1"`
	Q3      float64 `json:"q3"`
}

// Bar is a goal, and how the run stands to it.
type Bar struct {
	Goal  string  `json:"goal"`
	Value float64 `json:"value"`
	Met   bool    `json:"met"`
}

// Quantile returns the least value that the fraction q of the values do not exceed. It sorts them.
func Quantile(values []float64, q float64) float64 {
	slices.Sort(values)
	return values[max(0, int(math.Ceil(q*float64(len(values))))-1)]
}

// Of summarizes samples, of which there is at least one.
func Of(name string, samples ...float64) Series {
	return Series{Name: name, Samples: len(samples), Median: Quantile(samples, 0.5), Q1: Quantile(samples, 0.25), Q3: Quantile(samples, 0.75)}
}

// Reference is a series of one value that is no contender.
func Reference(name string, value float64) Series {
	s := Of(name, value)
	s.Reference = true
	return s
}

// Ratio is Reel's median over that of the named series, or NaN if that was not measured.
func (r *Row) Ratio(name string) float64 {
	for _, s := range r.Series {
		if s.Name == name && s.Samples > 0 {
			return r.Series[0].Median / s.Median
		}
	}
	return math.NaN()
}

// BestPeer returns the peer with the least median, which has no name if there is none.
func (r *Row) BestPeer() (best Series) {
	for _, s := range r.Series[1:] {
		if s.Samples > 0 && !s.Reference && (best.Samples == 0 || s.Median < best.Median) {
			best = s
		}
	}
	return best
}

// AtMost sets a bar, unless its value is NaN.
func (r *Row) AtMost(what string, value, limit float64) {
	r.bar(fmt.Sprintf("%s ≤ %v", what, limit), value, value <= limit)
}

// AtLeast is the opposite of AtMost.
func (r *Row) AtLeast(what string, value, limit float64) {
	r.bar(fmt.Sprintf("%s ≥ %v", what, limit), value, value >= limit)
}

// Within sets a bar on Reel's median over that of the named series.
func (r *Row) Within(name string, limit float64) { r.AtMost("Reel / "+name, r.Ratio(name), limit) }

func (r *Row) bar(goal string, value float64, met bool) {
	if !math.IsNaN(value) {
		r.Bars = append(r.Bars, Bar{Goal: goal, Value: value, Met: met})
	}
}
