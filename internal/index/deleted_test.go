package index

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
)

const (
	testID  = "0e5a0000-0000-4000-8000-000000000001"
	otherID = "7c1d0000-0000-4000-8000-000000000002"

	claudePath = ".claude/projects/-w/" + testID + ".jsonl"
	codexName  = "rollout-2026-03-01T09-30-00-" + testID + ".jsonl"
	codexPath  = ".codex/sessions/2026/03/01/" + codexName
	geminiPath = ".gemini/tmp/w/chats/session-2026-03-01T09-30-0e5a0000.jsonl"

	codexHeader  = `{"type":"session_meta","payload":{"id":"` + testID + `"}}` + "\n"
	codexText    = codexHeader + `{"type":"event_msg","payload":{"type":"user_message","message":"Hi."}}` + "\n"
	geminiHeader = `{"sessionId":"` + testID + `","projectHash":"p"}` + "\n"
	geminiText   = geminiHeader + `{"id":"1","type":"user","content":"Hi."}` + "\n"
)

func TestWhichSessionsAreDeleted(t *testing.T) {
	claudeText := claudePrompt(testID, 1) + claudePrompt(testID, 2)
	bookkeeping := `{"type":"last-prompt","sessionId":"` + testID + `"}` + "\n"
	encoder, err := zstd.NewWriter(nil)
	must(t, err)
	compressed := string(encoder.EncodeAll([]byte(codexText), nil))
	codexPage := strings.Replace(codexPath, ".jsonl", "_"+otherID+".jsonl", 1)
	type file struct{ path, text string }
	for name, test := range map[string]struct {
		recorded, now file
		deleted       bool
	}{
		"untouched":                  {file{claudePath, claudeText}, file{claudePath, claudeText}, false},
		"removed":                    {file{claudePath, claudeText}, file{}, true},
		"pruned":                     {file{claudePath, claudeText}, file{claudePath, claudePrompt(testID, 2)}, false},
		"emptied":                    {file{claudePath, claudeText}, file{claudePath, ""}, true},
		"cut down to bookkeeping":    {file{claudePath, claudeText}, file{claudePath, bookkeeping}, true},
		"never more than that":       {file{claudePath, bookkeeping + bookkeeping}, file{claudePath, bookkeeping}, false},
		"moved to another project":   {file{claudePath, claudeText}, file{".claude/projects/-x/" + testID + ".jsonl", claudeText}, false},
		"in a moved user folder":     {file{"old/" + claudePath, claudeText}, file{claudePath, claudeText}, false},
		"in a followed folder":       {file{claudePath, claudeText}, file{"followed/" + testID + ".jsonl", claudeText}, false},
		"behind a link":              {file{claudePath, claudeText}, file{"linked/" + testID + ".jsonl", claudeText}, false},
		"behind a followed link":     {file{claudePath, claudeText}, file{"outside/" + testID + ".jsonl", claudeText}, true},
		"only a subagent is left":    {file{claudePath, claudeText}, file{".claude/projects/-w/agent-0e5a0000.jsonl", claudeText}, true},
		"copied into a new session":  {file{claudePath, claudeText}, file{".claude/projects/-w/" + otherID + ".jsonl", claudeText}, true},
		"copied to a name of no use": {file{claudePath, claudeText}, file{".claude/projects/-w/backup.jsonl", claudeText}, true},
		"imported from elsewhere":    {file{"old/a.jsonl", claudeText}, file{"old/a.jsonl", claudeText}, true},
		"imported, and restored":     {file{"old/a.jsonl", claudeText}, file{claudePath, claudeText}, false},
		"archived":                   {file{codexPath, codexText}, file{".codex/archived_sessions/" + codexName, codexText}, false},
		"compressed":                 {file{codexPath, codexText}, file{codexPath + ".zst", compressed}, false},
		"restored, and compressed":   {file{"old/a.jsonl", codexText}, file{codexPath + ".zst", compressed}, false},
		"only another page is left":  {file{codexPage, codexText}, file{codexPath, codexText}, true},
		"restored under a new name":  {file{"old/a.jsonl", geminiText}, file{geminiPath, geminiText}, false},
		"only a stub is left":        {file{"old/a.jsonl", geminiText}, file{geminiPath, geminiHeader}, true},
		"another has its name":       {file{geminiPath, geminiText}, file{geminiPath, strings.Replace(geminiText, testID, otherID, 1)}, true},
		"of an unknown agent":        {file{"old/a.jsonl", `{"sessionId":"a"}` + "\n"}, file{}, false},
		"with no main transcript":    {file{".claude/projects/-w/agent-a.jsonl", claudeText}, file{}, false},
	} {
		t.Run(name, func(t *testing.T) {
			h := newTestHome(t)
			h.record(test.recorded.path, test.recorded.text)
			must(t, os.Remove(test.recorded.path))
			if test.now.path != "" {
				h.write(test.now.path, test.now.text)
			}
			h.link(".claude/projects/-link", "linked")
			h.link(".claude/projects/loop", ".claude/projects/loop")
			h.link("followed/link", "outside")
			disk := ReadDisk([]string{filepath.Join(h.dir, "followed")}, func(err error) { t.Error(err) })
			all, _, err := List(h.store, h.view(), Query{})
			must(t, err)
			deleted, _, err := List(h.store, h.view(), Query{GoneFrom: disk})
			must(t, err)
			if len(all) != 1 || len(deleted) > 0 != test.deleted {
				t.Errorf("%d of %d sessions are deleted", len(deleted), len(all))
			}
		})
	}
}

func (h *testHome) link(path, target string) {
	must(h.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(h.t, os.Symlink(filepath.Join(h.dir, target), path))
}
