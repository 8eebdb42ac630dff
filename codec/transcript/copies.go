package transcript

import (
	"errors"
	"fmt"
	"io"
	"slices"
)

// copies is the sound records of a transcript's earlier copies. Lists are oldest first.
type copies struct {
	// rows has debris between one copy and the next. A row's index is its place here.
	rows     []*row
	byUUID   map[string][]*row
	byParent map[string][]*row
	bySum    map[uint64][]*row
	halves   map[halfKey]*row // the latest
	header   *row             // the first
}

type halfKey struct {
	id   string
	kind blockKind
}

func loadCopies(sources []io.ReaderAt) (*copies, error) {
	c := &copies{byParent: map[string][]*row{}, byUUID: map[string][]*row{}, bySum: map[uint64][]*row{}, halves: map[halfKey]*row{}}
	for _, source := range sources {
		f, err := load(fromStart(source), source)
		if errors.Is(err, ErrNotLines) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("a recorded copy: %w", err)
		}
		for _, r := range append(f.rows, &row{role: debris}) {
			c.add(r)
		}
	}
	return c, nil
}

func (c *copies) add(r *row) {
	if r.role == blank {
		return
	}
	if r.index, c.rows = len(c.rows), append(c.rows, r); !r.sound() {
		return
	}
	if c.bySum[r.sum] = append(c.bySum[r.sum], r); r.uuid != "" {
		c.byUUID[r.uuid], c.byParent[r.parent] = append(c.byUUID[r.uuid], r), append(c.byParent[r.parent], r)
	}
	if r.role == header && r.line == 1 && c.header == nil {
		c.header = r
	}
	for _, b := range r.blocks {
		if b.kind != thinkingBlock && r.isMessage() {
			c.halves[halfKey{b.id, b.kind}] = r
		}
	}
}

func (r *row) sound() bool { return r.isRecord() && r.flaws&^glued == 0 }

// latest returns the last version of a record, or nil.
func (c *copies) latest(uuid string) *row {
	if versions := c.byUUID[uuid]; len(versions) > 0 {
		return versions[len(versions)-1]
	}
	return nil
}

// hadParent reports whether a record ever had that parent.
func (c *copies) hadParent(r *row, parent string) bool {
	return slices.ContainsFunc(c.byUUID[r.uuid], func(version *row) bool { return version.parent == parent })
}

// signed returns the first version of r whose thinking all has signatures, or nil.
// A later one may be the very change that is being looked for.
func (c *copies) signed(r *row) *row {
	for _, version := range c.byUUID[r.uuid] {
		if thinking := version.thinking(); len(thinking) > 0 && !slices.ContainsFunc(thinking, func(b block) bool { return !b.settled }) {
			return version
		}
	}
	return nil
}

func (r *row) thinking() (blocks []block) {
	for _, b := range r.blocks {
		if b.kind == thinkingBlock {
			blocks = append(blocks, b)
		}
	}
	return blocks
}

// beside returns the run of lacking records that lay next to r, in the direction
// step, from one that fits up to the record on the damage's other side, if there is one.
func (c *copies) beside(r *row, step int, otherSide *row, lacking, fits func(*row) bool) (run []*row) {
	for _, version := range slices.Backward(c.bySum[r.sum]) {
		if nearest := version.index + step; nearest < 0 || !c.rows[nearest].sound() || !fits(c.rows[nearest]) {
			continue
		}
		for i := version.index + step; i >= 0 && c.rows[i].sound() && (otherSide == nil || c.rows[i].sum != otherSide.sum); i += step {
			// Bookkeeping repeats exactly, so the file may have its like elsewhere.
			if next := c.rows[i]; !lacking(next) && (next.uuid != "" || next.role != other) {
				break
			}
			run = append(run, c.rows[i])
		}
		if slices.ContainsFunc(run, lacking) {
			break
		}
		run = nil
	}
	if step < 0 {
		slices.Reverse(run)
	}
	return run
}
