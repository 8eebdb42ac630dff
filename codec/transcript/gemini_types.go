package transcript

// TypeOf names a record that is no message by its first key, such as "$set".
func (geminiDialect) TypeOf(record *Object) string {
	switch {
	case record.Text("type") != "":
		return record.Text("type")
	case record.Has("sessionId"):
		return "header"
	case len(record.members) == 0:
		return noType
	default:
		return record.members[0].key
	}
}

// AgentVersion is never recorded.
func (geminiDialect) AgentVersion(*Object) string { return "" }

func (geminiDialect) KnownTypes() []string {
	return []string{
		"header", "$patch", "$rewindTo", "$set",
		"error", "gemini", "info", "user", "warning",
		// What may follow the messages in a document.
		"directories", "kind", "lastUpdated", "memoryScratchpad", "summary",
	}
}
