package transcript

// Unknown is the dialect of what no other can be told to have written. Its transcripts are
// kept exactly and not read. Its hooks are read where they use a known agent's event names.
var Unknown Dialect = unknownDialect{}

type unknownDialect struct{}

func (unknownDialect) Name() string { return "unknown" }

func (unknownDialect) Identify(record *Object) (session string, ok bool) {
	return record.Text("sessionId"), false
}

// Pair goes by Anthropic's blocks, which many programs log. Keeping those together claims nothing about who wrote them.
func (unknownDialect) Pair(record *Object, into *Pairing) { claudeDialect{}.Pair(record, into) }

func (unknownDialect) Parse(*Object, *Record) {}

func (unknownDialect) DescribeCall(tool, input string) Action {
	for _, d := range dialects {
		if action := d.DescribeCall(tool, input); action.Kind != OtherAction {
			return action
		}
	}
	return describeInput(input)
}

func (unknownDialect) FindFolders(line []byte) Folders {
	return Folders{Current: textAt(line, "cwd", "cwd")}
}

func (unknownDialect) IdentifyHook(string, *Object) bool { return false }

func (unknownDialect) ParseHook(event string, payload *Object) Hook {
	for _, d := range dialects {
		if hook := d.ParseHook(event, payload); hook.Known {
			return hook
		}
	}
	return parseUsualHook(event, payload, nil)
}

func (unknownDialect) ParseHookEntries(event string, payload *Object, into *Record) {
	for _, d := range dialects {
		if d.ParseHook(event, payload).Known {
			d.ParseHookEntries(event, payload, into)
			return
		}
	}
}
