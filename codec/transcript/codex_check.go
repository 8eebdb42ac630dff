package transcript

import "slices"

func (codexDialect) check(rows []*row, _ *copies) []finding {
	live := true
	for i, r := range slices.Backward(rows) {
		r.standing = standing{index: i, live: live}
		live = live && r.role != boundary
	}
	return append(checkCodexPairs(rows), checkOrdinals(rows)...)
}

func checkCodexPairs(rows []*row) (found []finding) {
	first := map[halfKey]*row{}
	lastWords := -1
	for _, r := range rows {
		for _, b := range r.blocks {
			if key := (halfKey{id: b.id, kind: b.kind}); first[key] == nil {
				first[key] = r
			}
		}
		if r.words {
			lastWords = r.index
		}
	}
	// Until the model next speaks, a file that continues another can have the results of that one's calls.
	callsMayBeInBase := headerOf(rows).hasBase
	for _, r := range rows {
		callsMayBeInBase = callsMayBeInBase && !r.reply
		for _, b := range r.blocks {
			f := finding{row: r, block: b}
			switch call := first[halfKey{id: b.id, kind: callBlock}]; {
			case b.kind == resultBlock && call == nil && !callsMayBeInBase:
				f.kind = kindOrphan
				f.cause = "a result with no call: " + b.id
			case b.kind == resultBlock && call != nil && call.index > r.index:
				f.kind = kindApart
				f.cause = "a result before its call: " + b.id
				f.partner = call
			case b.kind == callBlock && first[halfKey{id: b.id, kind: resultBlock}] == nil:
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

// headerOf returns the first record if that is a header, or else an empty row.
func headerOf(rows []*row) *row {
	if i := slices.IndexFunc(rows, (*row).isRecord); i >= 0 && rows[i].role == header {
		return rows[i]
	}
	return &row{}
}

// What today's client gets past was found by resuming damaged sessions with Codex 0.177.3, and reading its requests.

func (codexDialect) weigh(found []finding, rows []*row, earlier *copies) {
	const skipped = "Codex skips the line, and no message is known to be lost with it."
	const olderIndex = " Older clients list no turn from here on."
	losses := codexLosses(rows, earlier)
	for i := range found {
		f := &found[i]
		switch {
		case f.kind == kindHeader, f.kind == kindApart:
		case f.row.flaws&badUTF8 != 0 && !f.isPairing():
			f.harm = "Codex does not resume a file with bytes that are not UTF-8 in a home that has not seen it before, as after a restore."
		case f.kind == kindOrphan:
			f.tolerance = "Codex leaves the result out. On older clients: " + f.effect(Codex)
		case f.kind == kindUnanswered:
			f.tolerance = `Codex answers the call with "aborted". On older clients: ` + f.effect(Codex)
		case f.kind == kindUnnumbered && !slices.ContainsFunc(rows[f.row.index+1:], (*row).isRecord):
		case f.kind == kindUnnumbered, f.kind == kindRepeated:
			f.tolerance = "The model gets the record, but Codex's list of turns lacks it." + olderIndex
		case f.kind == kindSkipped && losses[f.row.line]:
			f.harm = "A resume lacks a message that the recorded copy has."
		case f.kind == kindSkipped:
			f.tolerance = "Codex goes on without what is missing." + olderIndex
		case losses[f.row.line]:
			f.harm = "Codex skips the whole line, so a resume lacks a message."
		default:
			f.tolerance = skipped
		}
	}
}

// codexLosses returns the lines at which a resume is known to lack a message.
// A write that a crash tore is none: Codex repeats it, or never had the record.
func codexLosses(rows []*row, earlier *copies) map[int32]bool {
	isHistory := func(r *row) bool { return r.isMessage() || r.role == boundary }
	losses := map[int32]bool{}
	present := map[uint64]bool{}
	for _, r := range rows {
		present[r.sum] = true
	}
	isLost := func(recorded *row) bool { return recorded != nil && isHistory(recorded) && !present[recorded.sum] }
	var previous, fragment *row
	for _, r := range rows {
		if r.live && r.flaws&ofMessage != 0 {
			fragment = r
		}
		switch {
		case !r.live:
		case r.role == debris:
			losses[r.line] = losses[r.line] || previous != nil && isLost(earlier.after(previous))
		case isHistory(r) && r.flaws&(sharesLine|loneSurrogate) != 0:
			losses[r.line] = true
		}
		if r.live && previous != nil && previous.numbered && r.numbered {
			losses[r.line] = losses[r.line] || slices.ContainsFunc(earlier.between(previous.ordinal, r.ordinal), isLost)
			if fragment != nil && r.ordinal > previous.ordinal+1 { // it took an ordinal, so it was once whole
				losses[fragment.line] = true
			}
		}
		if r.isRecord() {
			fragment = nil
			previous = r
		}
	}
	return losses
}
