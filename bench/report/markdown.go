package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Markdown gives the machine, a table of the bars, the charts as found in chartDir, and a table of all figures.
func (r *Report) Markdown(chartDir string) string {
	var b strings.Builder
	if r.Quick {
		b.WriteString("**This was a quick run, whose figures mean nothing.**\n\n")
	}
	fmt.Fprintf(&b, "%v\n\n", r.Machine)
	var versions []string
	for _, name := range slices.Sorted(maps.Keys(r.Machine.Versions)) {
		versions = append(versions, name+" "+r.Machine.Versions[name])
	}
	fmt.Fprintf(&b, "Versions: %s.\n\n| Row | Bar | Measured | Verdict |\n|---|---|--:|---|\n", strings.Join(versions, ", "))
	for _, row := range r.Rows {
		for _, bar := range row.Bars {
			fmt.Fprintf(&b, "| `%s` | %s | %s | %s |\n", row.Name, bar.Goal, Count.Format(bar.Value), bar.verdict())
		}
	}
	for _, row := range r.Rows {
		if row.Charted {
			fmt.Fprintf(&b, "\n![%s](%s/%s)\n", row.Work, chartDir, row.chartName())
		}
	}
	b.WriteString("\n| Row | Contender | Median | Middle half | Samples | Reel / this | |\n|---|---|--:|--:|--:|--:|---|\n")
	for _, row := range r.Rows {
		label := fmt.Sprintf("`%s`: %s", row.Name, row.Work)
		for _, cells := range row.cells() {
			fmt.Fprintf(&b, "| %s | %s |\n", label, strings.Join(cells[:], " | "))
			label = ""
		}
	}
	return b.String()
}

// String is the row for a terminal.
func (r *Row) String() string {
	text := fmt.Sprintf("%s: %s\n", r.Name, r.Work)
	for _, c := range r.cells() {
		text += fmt.Sprintf("  %-26s %9s  %-20s %5s  %8s  %s\n", c[0], c[1], c[2], c[3], c[4], c[5])
	}
	for _, bar := range r.Bars {
		text += fmt.Sprintf("  %s: %s, at %s\n", bar.verdict(), bar.Goal, Count.Format(bar.Value))
	}
	return text
}

func (r *Row) cells() (lines [][6]string) {
	for i, s := range r.Series {
		if s.Samples == 0 {
			lines = append(lines, [6]string{0: s.Name, 5: "skipped: " + s.Skipped})
			continue
		}
		line := [6]string{0: s.Name, 1: r.Unit.Format(s.Median), 3: fmt.Sprint(s.Samples)}
		if s.Samples > 1 {
			line[2] = r.Unit.Format(s.Q1) + " to " + r.Unit.Format(s.Q3)
		}
		if i > 0 {
			line[4] = Count.Format(r.Ratio(s.Name))
		}
		if !s.Reference && s.Median < r.Series[0].Median {
			line[5] = "**peer wins**"
		}
		lines = append(lines, line)
	}
	return lines
}

func (b Bar) verdict() string {
	if b.Met {
		return "met"
	}
	return "**missed**"
}
