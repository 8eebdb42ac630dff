package transcript

import "strings"

func (codexDialect) hasHeader() bool { return true }

func (codexDialect) check(rows []*row, _ *copies) []finding { return checkList(rows) }

func (codexDialect) mend(m *mender) { m.mendList() }

func (codexDialect) describe(r *row, record *Object) {
	payload := record.Get("payload")
	switch record.Text("type") {
	case "session_meta":
		r.dialect = Codex
		if payload.Get("id").Str != "" {
			r.role = header
		}
	case "compacted":
		r.dialect = Codex
		r.role = boundary
	case "event_msg", "turn_context":
		r.dialect = Codex
	case "response_item":
		item := payload.Get("type").Str
		id := payload.Get("call_id").Str
		r.dialect = Codex
		r.role = assistant
		switch {
		case id != "" && strings.HasSuffix(item, "_call"):
			r.blocks = []block{{kind: callBlock, id: strings.Clone(id), tool: strings.Clone(item)}}
		case id != "" && strings.HasSuffix(item, "_output"):
			r.role = user
			r.blocks = []block{{kind: resultBlock, id: strings.Clone(id)}}
		case payload.Get("role").Str == "user":
			r.role = user
			r.words = true
		}
	}
}
