package transcript

import (
	"io"
	"slices"
	"time"
)

// HealthyPrefix returns the length of a transcript's longest beginning in which
// Check finds no error and no call is waiting, and the time of its last message.
// The length is that of the whole if that has no error, and 0 if no message is left.
func HealthyPrefix(input io.ReaderAt, recorded ...io.ReaderAt) (sizeBytes int64, last time.Time, err error) {
	f, earlier, err := loadBoth(fromStart(input), input, recorded)
	if err != nil || len(f.rows) == 0 {
		return 0, time.Time{}, err
	}
	for pass := 0; ; pass++ {
		isHarmless := func(f finding) bool { return !f.isError() && (pass == 0 || f.excuse != excuseInFlight) }
		found := slices.DeleteFunc(f.check(earlier), isHarmless)
		if len(found) == 0 {
			break
		} else if pass == maxPasses {
			return 0, time.Time{}, nil
		}
		first := slices.MinFunc(found, func(a, b finding) int { return int(a.onset().line - b.onset().line) }).onset()
		f.rows = f.rows[:slices.IndexFunc(f.rows, func(r *row) bool { return r.line >= first.line })]
	}
	for _, r := range slices.Backward(f.rows) {
		if r.isMessage() {
			end := f.rows[len(f.rows)-1]
			text, err := r.read()
			return end.offset + int64(end.sizeBytes+end.trail), timeOf(lookup(text, "timestamp")), err
		}
	}
	return 0, time.Time{}, nil
}

// onset returns the first row that may have to do with a fault. The cause of a
// recorded error can be anything since the last request that the API accepted.
func (f finding) onset() *row {
	if f.kind == kindRejected && f.partner != nil {
		return f.partner
	}
	return f.row
}
