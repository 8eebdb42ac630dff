package transcript

import "cmp"

func (cursorDialect) TypeOf(record *Object) string {
	return cmp.Or(record.Text("type", "role"), noType)
}

// AgentVersion is only in the hooks' payloads.
func (cursorDialect) AgentVersion(*Object) string { return "" }

func (cursorDialect) KnownTypes() []string { return []string{"assistant", "turn_ended", "user"} }
