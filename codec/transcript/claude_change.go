package transcript

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Claude Code reads a file as UTF-8, or as UTF-16LE if it has that mark, and turns CRLF into LF. Its report of a change has
// that text. A transcript leaves the text out if it is long, and a subagent's has no report. A hook gets the whole report.

// claudeChange is a call that has changed a file.
type claudeChange struct {
	input, report *Object
	output        string
}

// addClaudeReport gives a record's report to its result, unless it has several.
func addClaudeReport(record *Object, into *Record) {
	isResult := func(e Entry) bool { return e.Kind == Result }
	at := slices.IndexFunc(into.entries, isResult)
	if at >= 0 && !slices.ContainsFunc(into.entries[at+1:], isResult) {
		into.entries[at].Report = record.Get("toolUseResult").Raw
	}
}

func (claudeDialect) MayChange(tool string) bool {
	return tool == "Edit" || tool == "MultiEdit" || tool == "Write" || tool == "NotebookEdit"
}

func (claudeDialect) Changes(use *ToolUse) []FileChange {
	if !use.succeeded() {
		return nil
	}
	first := &Object{}
	if len(use.Reports) > 0 {
		first = objectOf(gjson.Parse(use.Reports[0]))
	}
	// A staged change waits for its owner's review, and the file is as it was.
	if first.Get("staged").Bool() || use.Tool == "NotebookEdit" && first.Get("error").Str != "" {
		return nil
	}
	path := cmp.Or(gjson.Get(use.Input, "file_path").Str, gjson.Get(use.Input, "notebook_path").Str)
	if strings.HasPrefix(path, "~/") {
		path = cmp.Or(first.Get("filePath").Str, path)
	}
	kind := Edited
	if use.Tool == "Write" {
		kind = Written
		if first.Get("type").Str == "create" || strings.HasPrefix(use.Output, "File created successfully") {
			kind = Created
		}
	}
	contents := func() Contents {
		c := claudeChange{input: objectOf(gjson.Parse(use.Input)), report: fullestClaudeReport(use.Reports), output: use.Output}
		switch use.Tool {
		case "Write":
			return c.write(kind)
		case "NotebookEdit":
			return c.notebookEdit()
		default:
			return c.edit()
		}
	}
	return []FileChange{{Kind: kind, Path: path, Contents: contents}}
}

// fullestClaudeReport passes over a report that was cut short, whose last string would look whole.
func fullestClaudeReport(reports []string) *Object {
	var fullest string
	for _, report := range reports {
		if len(report) > len(fullest) && IsValidJSON(asBytes(report)) {
			fullest = report
		}
	}
	return objectOf(gjson.Parse(fullest))
}

// original returns the text before the change, if the report has it. An empty one may stand for one that was left out.
func (c claudeChange) original() Version {
	text := c.report.Text("originalFile", "originalFileContents", "original_file")
	if text == "" {
		return missing("Claude Code's report of the change has no copy of the file, and no backup of it is recorded")
	}
	return decoded(text).unlessLossy()
}

// agrees reports whether a file's bytes can be what the report has a copy of.
func (c claudeChange) agrees(file string) bool {
	original := c.original()
	return original.Fidelity == Missing || file == original.Text || asRead(Decode(file)) == asRead(original.Text)
}

// isInputStale reports whether the user changed the input before accepting it, and no report has the new one.
func (c claudeChange) isInputStale() bool {
	return len(c.report.members) == 0 && strings.Contains(c.output, "The user modified your proposed")
}

const claudeInputStale = "the user altered the change before accepting it, and Claude Code did not record how"

// patch is made of texts in which each tab of an indent is two spaces. See [claudeIndent].
func (c claudeChange) patch() (p patch) {
	eachElement(c.report.Get("structuredPatch"), func(recorded gjson.Result) {
		h := hunk{oldStart: max(int(recorded.Get("oldStart").Int())-1, 0), newStart: max(int(recorded.Get("newStart").Int())-1, 0)}
		eachElement(recorded.Get("lines"), func(line gjson.Result) { h.add(line.Str + "\n") })
		p = append(p, h)
	})
	return p
}

// claudeIndent returns a text as Claude Code's patches show it.
func claudeIndent(text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		rest := strings.TrimLeft(line, "\t")
		b.WriteString(strings.Repeat("  ", len(line)-len(rest)))
		b.WriteString(rest)
	}
	return b.String()
}

func (c claudeChange) write(kind ChangeKind) Contents {
	text := c.input.Text("content")
	if c.report.Has("content") {
		text = c.report.Text("content")
	}
	p := c.patch()
	contents := Contents{Before: c.original(), After: Version{Fidelity: Decoded, Text: text}, Diff: p.String()}
	if len(p) == 0 && c.report.Text("originalFile") == "" {
		contents.Diff = replacementDiff("", text)
	}
	// Earlier versions, whose reports lack this key, gave the text the line ends of the old file or of its neighbours.
	isVerbatim := c.report.Has("userModified") || kind == Created && strings.Contains(c.output, "file state is current")
	isVerbatim = isVerbatim || kind == Created && !strings.ContainsAny(text, "\r\n")
	switch {
	case c.isInputStale():
		contents.After = approximate(text, claudeInputStale)
	case isVerbatim && (kind == Created || !strings.HasPrefix(text, byteOrderMark)):
		contents.After = exact(text)
	}
	if kind == Created {
		contents.Before = Version{Fidelity: Absent}
		// Claude Code says the same of a file that was empty, which only a backup can show.
		contents.Replay = func(before string) (Version, bool) { return contents.After, before == "" }
		return contents
	}
	if contents.Before.Fidelity == Missing {
		contents.Before = c.unwritten(text, p)
	}
	contents.Replay = func(before string) (Version, bool) {
		after := contents.After
		switch {
		case after.Fidelity != Decoded:
		case isVerbatim && isUTF16(before):
			after = exact(toUTF16(text))
		case isVerbatim, before == Decode(before) && !hasCRLF(text) && !strings.HasPrefix(before, byteOrderMark):
			after = exact(text)
		}
		return after, c.agrees(before) && isClaudePatchOf(p, asRead(Decode(before)), asRead(toLF(text)))
	}
	return contents
}

// unwritten finds the text that a write replaced by undoing its patch.
func (c claudeChange) unwritten(written string, p patch) Version {
	text, fits := p.reversed().apply(claudeIndent(written))
	switch {
	case len(p) == 0 || !fits:
		return c.original()
	case strings.HasPrefix(text, "  ") || strings.Contains(text, "\n  "):
		return approximate(text, "only Claude Code's patch has the text, and that shows each tab of an indent as two spaces")
	default:
		return decoded(text).unlessLossy()
	}
}

// isClaudePatchOf reports whether a patch leads from one text to another. An empty one may have timed out, and rules out nothing.
func isClaudePatchOf(p patch, before, after string) bool {
	for _, shown := range []func(string) string{claudeIndent, strings.Clone} { // the first versions kept tabs
		patched, fits := p.apply(shown(before))
		if len(p) == 0 || fits && patched == shown(after) {
			return true
		}
	}
	return false
}

func (c claudeChange) notebookEdit() Contents {
	contents := Contents{Before: c.original(), After: missing("Claude Code's report of the change has only the cell")}
	contents.Diff = replacementDiff(c.report.Text("old_source"), c.input.Text("new_source"))
	updated := c.report.Text("updated_file")
	if updated == "" {
		contents.Replay = func(before string) (Version, bool) { return contents.After, c.agrees(before) }
		return contents
	}
	contents.After = decoded(updated)
	contents.Replay = func(before string) (Version, bool) { return claudeEncode(updated, before), c.agrees(before) }
	return contents
}

// claudeEncode returns what Claude Code writes for an edited text, given the bytes that it read.
func claudeEncode(text, before string) Version {
	read := fromUTF16(before)
	switch {
	case !hasCRLF(read) && !hasCRLF(text):
	case hasCRLF(read) && read == toCRLF(read) && !strings.Contains(text, "\r"):
		text = toCRLF(text)
	default:
		return approximate(text, "the line ends were mixed, and what Claude Code makes of that depends on its version")
	}
	if isUTF16(before) {
		text = toUTF16(text)
	}
	return exact(text)
}
