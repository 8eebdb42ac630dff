package transcript

import (
	"strings"
	"time"
)

// When Gemini CLI compresses a chat, it appends the new history at once, under new ids: the summary
// as the user's, a fixed answer, and copies of the turns that it keeps. A last record removes the old ids.

const (
	geminiSnapshot       = "state_snapshot"
	geminiAcknowledgment = "Got it. Thanks for the additional context!"
	// geminiCopyingLimit ends the copies if that last record never comes.
	geminiCopyingLimit = 10 * time.Second
)

func (geminiDialect) MemoHints() []string { return []string{geminiSnapshot, geminiAcknowledgment} }

// isGeminiSummary allows for the notes that a model puts before its summary, and not for a prompt that quotes one.
func isGeminiSummary(text string) bool {
	text = strings.Trim(text, "` \n")
	opensSo := hasAnyPrefix(strings.TrimPrefix(text, "xml\n"), "<"+geminiSnapshot+">", "<scratchpad>")
	return opensSo && strings.Contains(text, "</"+geminiSnapshot+">")
}

// expectGeminiCopies notes when the copies began.
func expectGeminiCopies(into *Record) { into.Memo = into.Shared.Time.Format(time.RFC3339Nano) }

func isGeminiCopy(record *Object, into *Record) bool {
	kind := record.Text("type")
	isFromModel := record.Has("model") || record.Get("tokens").IsObject()
	if kind == "gemini" && !isFromModel && textOf(record.Get("content")) == geminiAcknowledgment {
		expectGeminiCopies(into)
		return true
	}
	if into.Memo == "" {
		return false
	}
	began, _ := time.Parse(time.RFC3339Nano, into.Memo)
	replacesHistory := record.Has("$patch") || record.Has("$rewindTo") || record.Get("$set").Get("messages").Exists()
	if replacesHistory || isFromModel || into.Shared.Time.Sub(began) > geminiCopyingLimit {
		into.Memo = ""
		return false
	}
	return kind == "user" || kind == "gemini"
}
