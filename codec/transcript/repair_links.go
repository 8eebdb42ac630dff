package transcript

import (
	"slices"

	"github.com/tidwall/gjson"
)

// maxNeighbourSteps bounds the search for where a recorded row lay.
const maxNeighbourSteps = 1024

// setParent is an edit, unless the row once had that parent.
func (m *mender) setParent(r *row, parent string) {
	if r.parent == parent {
		return
	}
	r.edited = r.edited || !m.earlier.hadParent(r, parent)
	text := m.textOf(r)
	m.setText(r, replaceValue(text, lookup(text, "parentUuid"), link(parent)))
}

// splice puts r on the chain, after another row.
func (m *mender) splice(r, after *row) {
	m.setParent(r, after.uuid)
	if after.next != nil {
		m.setParent(after.next, r.uuid)
	}
	r.next = after.next
	r.turn = after.turn
	r.onChain = true
	after.next = r
}

// editBlocks passes change each call, result and thinking block of a record, and of
// its earlier twins. What it returns takes the block's place. A record that has nothing left is dropped.
func (m *mender) editBlocks(r *row, change func(block, gjson.Result) string) {
	for ; r != nil; r = r.twin {
		text := m.textOf(r)
		edited, left := mapElements(text, lookup(text, "message", "content"), func(part gjson.Result) string {
			if b, ruled := claudeBlock(part); ruled {
				return change(b, part)
			}
			return part.Raw
		})
		if !slices.Equal(text, edited) {
			m.setText(r, edited)
			r.dropped = r.dropped || left == 0
		}
	}
}

// dropBlocks reports how many it dropped.
func (m *mender) dropBlocks(r *row, unwanted func(block) bool) (n int) {
	for _, b := range r.blocks {
		if unwanted(b) {
			n++
		}
	}
	if n > 0 {
		r.edited = true
		m.editBlocks(r, func(b block, part gjson.Result) string {
			if unwanted(b) {
				return ""
			}
			return part.Raw
		})
	}
	return n
}

// revive puts a recorded row back where it lay, with those of its ancestors that the
// file lacks. It returns them, the oldest first. Near is the row that needs them.
func (m *mender) revive(recorded, near *row) (rows []*row) {
	var lineage []*row
	for seen := map[*row]bool{}; recorded != nil && m.lacks(recorded) && !seen[recorded]; recorded = m.earlier.latest(recorded.parent) {
		lineage = append(lineage, recorded)
		seen[recorded] = true
	}
	for _, recorded := range slices.Backward(lineage) {
		neighbour := m.neighbourOf(recorded)
		r := m.newRow(m.textOf(recorded), near)
		rows = append(rows, r)
		if neighbour != nil {
			m.after[neighbour] = slices.Insert(m.after[neighbour], 0, r)
		} else {
			m.before[near] = append(m.before[near], r)
		}
	}
	for _, r := range rows {
		m.reattach(r, rows[0].parent)
	}
	return rows
}

// reattach gives r back those of its children that were linked around it, to an ancestor.
func (m *mender) reattach(r *row, ancestor string) {
	for _, recorded := range m.earlier.byParent[r.uuid] {
		if child := m.find(recorded); child != nil && child.parent == ancestor {
			m.setParent(child, r.uuid)
			if child.onChain && child.up != nil {
				r.next = child
				r.turn = child.up.turn
				r.onChain = true
				child.up.next = r
			}
		}
	}
}

// neighbourOf returns the file's row that lay last before a recorded one, or nil.
func (m *mender) neighbourOf(recorded *row) *row {
	for i := recorded.index - 1; i >= max(0, recorded.index-maxNeighbourSteps) && m.earlier.rows[i].isRecord(); i-- {
		if r := m.earlier.rows[i]; !m.lacks(r) && !m.repeated[r.sum] {
			return m.find(r)
		}
	}
	return nil
}

// bypassDropped mends all that names a dropped row, and hands its mark of an edit on.
func (m *mender) bypassDropped() {
	heirs := map[string]string{}
	unsent := map[string]bool{} // the client left these out, so no signature covers them
	for _, r := range m.rows {
		if r.uuid != "" && r.dropped {
			heirs[r.uuid] = r.parent
			unsent[r.uuid] = r.blankText != notBlank && !r.edited && len(r.blocks) == 0
		}
	}
	for _, r := range m.rows {
		if !r.dropped { // a twin, or the row in its new place
			delete(heirs, r.uuid)
		}
	}
	if len(heirs) == 0 {
		return
	}
	heir := func(uuid string) string {
		for range len(heirs) {
			parent, dropped := heirs[uuid]
			if !dropped {
				break
			}
			uuid = parent
		}
		return uuid
	}
	for _, r := range m.rows { // first, since it follows the old links
		if r.role == boundary && r.dialect == Claude {
			m.mendBoundary(r, heirs, heir)
		}
	}
	for _, r := range m.rows {
		switch {
		case r.dropped:
		case r.namesLeaf:
			m.mapLink(r, heir, "leafUuid")
		case r.dialect == Claude && heir(r.parent) != r.parent:
			isEdit := r.edited || !unsent[r.parent] || heir(r.parent) != heirs[r.parent] && !unsent[heirs[r.parent]]
			m.setParent(r, heir(r.parent))
			r.edited = isEdit
		}
	}
}

func (m *mender) mapLink(r *row, change func(string) string, keys ...string) {
	text := m.textOf(r)
	if old := lookup(text, keys...); old.Str != "" && change(old.Str) != old.Str {
		m.setText(r, replaceValue(text, old, link(change(old.Str))))
	}
}

// mendBoundary keeps the list of preserved messages whole, or the loader would give up on all of them.
func (m *mender) mendBoundary(r *row, dropped map[string]string, heir func(string) string) {
	m.mapLink(r, heir, "logicalParentUuid")
	if r.preserved == nil {
		return
	}
	text := m.textOf(r)
	text, _ = mapElements(text, lookup(text, "compactMetadata", "preservedMessages", "uuids"), func(uuid gjson.Result) string {
		if _, gone := dropped[uuid.Str]; gone {
			return ""
		}
		return uuid.Raw
	})
	m.setText(r, text)
	// The segment's new head is the last row that is left on the way from its tail to its old head.
	segment := lookup(text, "compactMetadata", "preservedSegment")
	head := ""
	oldHead := segment.Get("headUuid").Str
	for at, steps := m.presentUUIDs[segment.Get("tailUuid").Str], 0; at != nil && steps < len(m.rows); at, steps = m.presentUUIDs[at.parent], steps+1 {
		if !at.dropped {
			head = at.uuid
		}
		if at.uuid == oldHead {
			break
		}
	}
	m.mapLink(r, func(string) string { return head }, "compactMetadata", "preservedSegment", "headUuid")
	m.mapLink(r, heir, "compactMetadata", "preservedSegment", "tailUuid")
}
