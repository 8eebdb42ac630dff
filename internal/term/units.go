package term

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
)

// Size returns a count of bytes in binary units.
func Size(bytes int64) string { return humanize.IBytes(uint64(max(bytes, 0))) }

// Time returns t in the local zone, to the second.
func Time(t time.Time) string { return t.Local().Format(time.DateTime) }

// Count returns "1 frame" or "2 frames".
func Count[N int | int64 | uint64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
