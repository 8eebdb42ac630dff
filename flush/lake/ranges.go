package lake

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/flush/lake/internal/ducklake"
)

// ranges are a set of frames, in order and apart. A log that was written from its
// first frame has one, and a log that is pulled in parts may have more.
type ranges []archive.Range

func (r ranges) with(more ...archive.Range) (joined ranges) {
	all := slices.Concat(r, more)
	slices.SortFunc(all, func(a, b archive.Range) int { return cmp.Compare(a.First, b.First) })
	for _, next := range all {
		if n := len(joined); n > 0 && next.First-1 <= joined[n-1].Last {
			joined[n-1].Last = max(joined[n-1].Last, next.Last)
		} else if next.First <= next.Last {
			joined = append(joined, next)
		}
	}
	return joined
}

// String is the form in the catalog: "1-40 90-95".
func (r ranges) String() string {
	texts := make([]string, len(r))
	for i, run := range r {
		texts[i] = fmt.Sprintf("%d-%d", run.First, run.Last)
	}
	return strings.Join(texts, " ")
}

func heldFrames(l *ducklake.Lake, log string) (held ranges, err error) {
	note, err := l.Note(heldNote + log)
	for text := range strings.FieldsSeq(note) {
		var run archive.Range
		if _, err := fmt.Sscanf(text, "%d-%d", &run.First, &run.Last); err != nil {
			return nil, fmt.Errorf("%w: the position of log %s is %.40q", ducklake.ErrDamaged, log, note)
		}
		held = append(held, run)
	}
	return held, err
}
