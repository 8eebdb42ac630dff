package report

import "strconv"

// Unit is what a row's numbers count.
type Unit string

// The units.
const (
	Nanoseconds Unit = "ns"
	Bytes       Unit = "B"
	Percent     Unit = "%"
	Count       Unit = "count"
)

// Format gives three significant digits, with a unit that suits them.
func (u Unit) Format(value float64) string {
	suffixes := map[Unit][]string{
		Nanoseconds: {" ns", " µs", " ms", " s"}, Bytes: {" B", " kB", " MB", " GB"}, Percent: {"%"}, Count: {""},
	}[u]
	for value >= 999.5 && len(suffixes) > 1 {
		value, suffixes = value/1000, suffixes[1:]
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 3, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64) + suffixes[0]
}
