package transcript

import "slices"

// checkList checks the pairs of Codex and Gemini, whose records form a list and no tree.
func checkList(rows []*row) (found []finding) {
	halves := map[halfKey]bool{}
	firstCalls := map[string]*row{}
	for i, r := range rows {
		r.standing = standing{index: i}
		for _, b := range r.blocks {
			halves[halfKey{id: b.id, kind: b.kind}] = true
			if b.kind == callBlock && firstCalls[b.id] == nil {
				firstCalls[b.id] = r
			}
			if b.settled {
				halves[halfKey{id: b.id, kind: resultBlock}] = true
			}
		}
	}
	lastWords := -1
	for _, r := range liveList(rows) {
		r.live = true
		if r.words {
			lastWords = r.index
		}
	}
	for _, r := range rows {
		for _, b := range r.blocks {
			f := finding{row: r, block: b}
			switch {
			case r.shadowed || !r.isMessage():
				continue
			case b.kind == resultBlock && !halves[halfKey{id: b.id, kind: callBlock}]:
				f.kind = kindOrphan
				f.cause = "a result with no call: " + b.id
			case b.kind == resultBlock && r.dialect == Codex && firstCalls[b.id].index > r.index:
				f.kind = kindApart
				f.cause = "a result before its call: " + b.id
				f.partner = firstCalls[b.id]
			case b.kind == callBlock && !halves[halfKey{id: b.id, kind: resultBlock}]:
				f.kind = kindUnanswered
				f.cause = "a call with no result: " + b.id
				if r.index > lastWords {
					f.excuse = excuseInFlight
				}
			default:
				continue
			}
			if !r.live {
				f.excuse = excuseDead
			}
			found = append(found, f)
		}
	}
	return found
}

// liveList returns the messages since the last boundary that no later one replaces or rolls back.
func liveList(rows []*row) (live []*row) {
	places := map[string]int{}
	place := func(id string) (int, bool) {
		i, known := places[id]
		return i, known && id != "" && i < len(live) && live[i].messageID == id
	}
	for _, r := range rows {
		switch i, known := place(r.messageID); {
		case r.role == boundary:
			live = nil
		case r.role == rewind:
			i, known = place(r.parent)
			if !known {
				i = 0
			}
			live = slices.Clip(live[:i])
		case known:
			live[i].shadowed, live[i] = true, r
		case r.isMessage():
			places[r.messageID] = len(live)
			live = append(live, r)
		}
	}
	return live
}
