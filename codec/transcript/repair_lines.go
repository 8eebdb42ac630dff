package transcript

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/tidwall/gjson"
)

func (m *mender) mendLines() error {
	if broken := m.brokenHeader(); broken != nil {
		return m.mendHeader(broken)
	}
	for i := 0; i < len(m.rows); i++ {
		r := m.rows[i]
		if r.flaws&glued != 0 {
			r.flaws &^= glued
			m.say(r, "put a record that was glued to another on a line of its own")
		}
		if r.role == debris {
			end := i + 1
			for end < len(m.rows) && !m.rows[end].isRecord() {
				end++
			}
			m.mendDebris(i, end)
			i = end - 1
		} else if r.isRecord() && !r.sound() {
			m.mendEncoding(i)
		}
	}
	return nil
}

// maxSideRows bounds how far the place of some damage is traced.
const maxSideRows = 16

// side returns the records from a row on, in the direction step, up to the first that is not anonymous.
func (m *mender) side(from, step int) (rows []*row) {
	for i := from; i >= 0 && i < len(m.rows) && len(rows) < maxSideRows && m.rows[i].role != debris; i += step {
		if r := m.rows[i]; r.isRecord() {
			rows = append(rows, r)
			if !r.anonymous() {
				break
			}
		}
	}
	return rows
}

// lost returns the recorded rows that lay where the rows from start to end are damaged.
func (m *mender) lost(start, end int) []*row {
	damaged := m.rows[start]
	previous := m.side(start-1, -1)
	next := m.side(end, 1)
	if run := m.earlier.beside(next, previous, -1, m.lacks, (*row).isRecord); len(run) > 0 {
		return run
	}
	// What once followed may have been taken back on purpose, so the fragment must be of it.
	fragment, _, _ := bytes.Cut(bytes.ToValidUTF8(m.textOf(damaged), []byte{0}), []byte{0})
	if at := nextLoneSurrogate(fragment, 0); at >= 0 {
		fragment = fragment[:at]
	}
	return m.earlier.beside(previous, next, 1, m.lacks, func(r *row) bool { return bytes.HasPrefix(m.textOf(r), fragment) })
}

func (m *mender) mendDebris(start, end int) {
	first := m.rows[start]
	sizeBytes := 0
	for _, r := range m.rows[start:end] {
		r.dropped = r.role == debris
		if r.dropped {
			sizeBytes += int(r.sizeBytes)
		}
	}
	restored := 0
	for _, recorded := range m.lost(start, end) {
		m.before[first] = append(m.before[first], m.newRow(m.textOf(recorded), first))
		restored++
	}
	if restored > 0 {
		m.say(first, "put back %s from the recorded copy, in the place of %s of damage", plural(restored, "record"), plural(sizeBytes, "byte"))
	} else {
		first.cutsIn = bytes.Contains(m.textOf(first), []byte(`"type":"tool_`))
		m.say(first, "set aside %s of no whole record", plural(sizeBytes, "byte"))
	}
}

func (m *mender) mendEncoding(i int) {
	r := m.rows[i]
	original := m.earlier.latest(r.uuid)
	if r.uuid == "" {
		if run := m.lost(i, i+1); len(run) == 1 && run[0].role == r.role {
			original = run[0]
		}
	}
	if original != nil {
		m.setText(r, m.textOf(original))
		m.say(r, "put back the recorded copy of a record with damaged characters")
		return
	}
	m.editBlocks(r, func(b block, part gjson.Result) string {
		if b.kind == thinkingBlock && flawsOf([]byte(part.Raw)) != 0 {
			r.edited = true
			m.say(r, "dropped a thinking block with damaged characters")
			return ""
		}
		return part.Raw
	})
	text := m.textOf(r)
	if !r.dropped && !r.sound() {
		r.edited = r.edited || flawsOf([]byte(lookup(text, "message").Raw+lookup(text, "attachment").Raw)) != 0
		m.setText(r, wellFormed(text))
		m.say(r, "replaced half surrogate pairs and bytes that are not UTF-8 with U+FFFD")
	}
}

func (m *mender) mendHeader(first *row) error {
	if first.role == header {
		m.marked = false
		m.say(first, "removed the byte order mark")
		return nil
	}
	fragment := []byte(nil)
	if first.role == debris {
		fragment = m.textOf(first)
		first.dropped = true
		i := slices.IndexFunc(m.rows, (*row).isRecord)
		if m.ownHeader(m.rows[i], fragment) {
			for _, r := range m.rows[:i] {
				r.dropped = true
			}
			m.say(first, "set aside what stood before the header")
			return nil
		}
	}
	text := m.rebuildHeader(fragment)
	how := "made a new header from what the file still says; its other fields are lost"
	switch {
	case m.earlier.header != nil:
		text = m.textOf(m.earlier.header)
		how = "put back the recorded header"
	case text == nil:
		return fmt.Errorf("%w: its header is lost, and neither the file nor a recorded copy says whose it is; "+
			"put the session's id in the file's name", ErrUnrepairable)
	case m.continuesAnother() && codexFragmentBase(fragment) == "":
		return fmt.Errorf("%w: its ordinals show that its earlier history is in another file, and only the lost header said which", ErrUnrepairable)
	}
	m.before[first] = []*row{m.newRow(text, first)}
	m.say(first, "%s", how)
	return nil
}

// ownHeader tells the session's header from that of its parent, which comes second in a fork of Codex's.
func (m *mender) ownHeader(r *row, fragment []byte) bool {
	switch id := lookup(m.textOf(r), "payload", "id").Str; {
	case r.role != header || m.dialect == Gemini:
		return r.role == header
	case m.earlier.header != nil:
		return m.earlier.header.sum == r.sum
	case m.options.Session != "" || codexFragmentID(fragment) != "":
		return id == cmp.Or(codexFragmentID(fragment), m.options.Session)
	default:
		return !bytes.HasPrefix(fragment, []byte("{"))
	}
}

func codexFragmentID(fragment []byte) string {
	if id := gjson.GetBytes(fragment, "payload.id"); gjson.Valid(id.Raw) && gjson.GetBytes(fragment, "type").Str == "session_meta" {
		return id.Str
	}
	return ""
}

// rebuildHeader returns a header with the fields that the agent cannot load a session without, or nil.
func (m *mender) rebuildHeader(fragment []byte) []byte {
	// gjson reads as much of a fragment as there is, and gives a string only if it ends.
	known := func(paths ...string) string {
		for i := -1; i < min(len(m.rows), 64); i++ {
			text := fragment
			if i >= 0 {
				text = m.textOf(m.rows[i])
			}
			for _, value := range gjson.GetManyBytes(text, paths...) {
				if value.Str != "" && gjson.Valid(value.Raw) {
					return value.Str
				}
			}
		}
		return ""
	}
	began := jsonOf(cmp.Or(known("startTime", "timestamp"), time.Now().UTC().Format(time.RFC3339)))
	if m.dialect == Gemini {
		session := cmp.Or(known("sessionId", "$set.sessionId"), m.options.Session)
		project := known("projectHash")
		if session == "" {
			return nil
		}
		return fmt.Appendf(nil, `{"sessionId":%s,"projectHash":%s,"startTime":%s,"lastUpdated":%[3]s}`,
			jsonOf(session), jsonOf(cmp.Or(project, "unknown")), began)
	}
	session := cmp.Or(codexFragmentID(fragment), m.options.Session)
	if session == "" {
		return nil
	}
	const codexHeader = `{"timestamp":%s,"type":"session_meta",` +
		`"payload":{"id":%s,"timestamp":%[1]s,"cwd":%[3]s,"originator":%s,"cli_version":%s,"source":"cli"%s}}`
	history, ordinal := m.codexHistoryFields(fragment)
	text := fmt.Appendf(nil, codexHeader,
		began, jsonOf(session), jsonOf(known("payload.cwd")), jsonOf(known("payload.originator")), jsonOf(known("payload.cli_version")), history)
	if history == "" {
		return text
	}
	return withOrdinal(text, ordinal)
}
