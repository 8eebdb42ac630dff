package transcript

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"
)

// numbering is a row's place in a paginated rollout, whose records Codex counts up by one, on from those of its base.
type numbering struct {
	ordinal  int64
	numbered bool
	// renumbered is true if a repair has changed the ordinal.
	renumbered bool
	// paginated and hasBase are what a header says.
	paginated, hasBase bool
}

// checkOrdinals reports each break in the count. A finding's partner is the numbered record before it.
func checkOrdinals(rows []*row) (found []finding) {
	if !headerOf(rows).paginated {
		return nil
	}
	var previous *row
	unnumbered := int64(0) // the rows since then, each of which may stand for one ordinal
	for _, r := range rows {
		f := finding{row: r, partner: previous}
		switch {
		case r.role == blank:
			continue
		case r.role == debris:
			unnumbered++
			continue
		case !r.numbered:
			unnumbered++
			f.kind = kindUnnumbered
			f.cause = "a record with no ordinal"
			found = append(found, f)
			continue
		case previous == nil:
		case r.ordinal <= previous.ordinal:
			f.kind = kindRepeated
			f.cause = fmt.Sprintf("ordinal %d has been used: the record before has %d", r.ordinal, previous.ordinal)
			found = append(found, f)
		case r.ordinal-previous.ordinal > 1+unnumbered:
			f.kind = kindSkipped
			f.cause = fmt.Sprintf("records are missing: ordinal %d follows %d", r.ordinal, previous.ordinal)
			found = append(found, f)
		}
		previous = r
		unnumbered = 0
	}
	return found
}

// renumber counts on from a record for as long as the ordinals lag. It never lowers one, since Codex's index would pass over it.
func (m *mender) renumber(f finding) {
	next := int64(0)
	if f.partner != nil {
		next = f.partner.ordinal + 1
	}
	changed := 0
	for _, r := range m.rows[f.row.index:] {
		if !r.isRecord() {
			continue
		}
		if r.numbered && r.ordinal >= next {
			break
		}
		r.renumbered = r.renumbered || r.numbered
		m.setText(r, withOrdinal(m.textOf(r), next))
		next++
		changed++
	}
	if changed > 0 {
		m.say(f.row, "numbered %s, from here on", plural(changed, "record"))
	}
}

// withOrdinal puts a new ordinal where Codex does, after the timestamp.
func withOrdinal(text []byte, ordinal int64) []byte {
	number := strconv.FormatInt(ordinal, 10)
	if old := lookup(text, "ordinal"); old.Exists() {
		return replaceValue(text, old, number)
	}
	if timestamp := lookup(text, "timestamp"); timestamp.Exists() {
		return replaceValue(text, timestamp, timestamp.Raw+`,"ordinal":`+number)
	}
	if len(objectOf(lookup(text)).members) == 0 {
		return []byte(`{"ordinal":` + number + "}")
	}
	return bytes.Replace(text, []byte("{"), []byte(`{"ordinal":`+number+","), 1)
}

// fillGap gives each missing ordinal its recorded record, or else one that says nothing.
func (m *mender) fillGap(f finding) {
	const placeholder = `{"timestamp":%s,"ordinal":%d,"type":"event_msg","payload":{"type":"token_count","info":null}}`
	missing := f.row.ordinal - f.partner.ordinal - 1
	if missing > maxGapRecords {
		return
	}
	restored := 0
	for ordinal := f.partner.ordinal + 1; ordinal < f.row.ordinal; ordinal++ {
		text := fmt.Appendf(nil, placeholder, jsonOf(lookup(m.textOf(f.partner), "timestamp").Str), ordinal)
		if recorded := m.earlier.byOrdinal[ordinal]; recorded != nil && m.lacks(recorded) && !m.vacated[ordinal] {
			text = m.textOf(recorded)
			restored++
		}
		m.after[f.partner] = append(m.after[f.partner], m.newRow(text, f.partner))
	}
	if restored > 0 {
		m.say(f.row, "put back %s from the recorded copy, before this one", plural(restored, "record"))
	}
	if empty := int(missing) - restored; empty > 0 {
		m.say(f.row, "added %s before this one, to keep the count of ordinals", plural(empty, "empty record"))
	}
}

// continuesAnother reports whether the ordinals of a file with no header begin later than its damaged lines account for.
func (m *mender) continuesAnother() bool {
	i := slices.IndexFunc(m.rows, func(r *row) bool { return r.numbered })
	return i >= 0 && m.rows[i].ordinal > int64(max(m.rows[i].line-1, 1))
}

// codexFragmentBase returns the base in what is left of a header, as JSON, or "".
func codexFragmentBase(fragment []byte) string {
	const key = `"history_base":`
	_, rest, _ := bytes.Cut(fragment, []byte(key)) // the damage may be before it
	base, _, isClosed := bytes.Cut(rest, []byte("}"))
	if text := string(base) + "}"; isClosed && gjson.Valid(text) && gjson.Get(text, "thread_id").Str != "" {
		return text
	}
	return ""
}

// codexHistoryFields returns the members and the ordinal that a new header needs, or "" if no other line has an ordinal.
func (m *mender) codexHistoryFields(fragment []byte) (members string, ordinal int64) {
	base := codexFragmentBase(fragment)
	if base == "" && !slices.ContainsFunc(m.rows, func(r *row) bool { return r.numbered }) {
		return "", 0
	}
	members = `,"history_mode":"paginated"`
	if base != "" {
		members += `,"history_base":` + base
	}
	return members, gjson.Get(cmp.Or(base, "{}"), "end_ordinal_exclusive").Int()
}
