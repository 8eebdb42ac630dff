package capture

import (
	"bytes"
	"cmp"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reel/reel/codec/transcript"
)

const (
	// CompressedSuffix ends the name of a transcript that Codex has compressed.
	CompressedSuffix = ".zst"

	subagentsDir   = "subagents"
	toolResultsDir = "tool-results"
	// sniffBytes is how much of each end of a file is searched for its session.
	sniffBytes  = 1 << 20
	glanceBytes = 64 << 10
	// maxSessionBytes keeps a made-up id from filling every frame.
	maxSessionBytes = 256
)

// Recognized reports whether a file found in a folder is part of an agent's session.
func Recognized(path string) bool {
	name := filepath.Base(path)
	dir := filepath.Dir(path)
	_, folder := owner(path)
	return strings.HasSuffix(strings.TrimSuffix(name, CompressedSuffix), ".jsonl") || folder != "" ||
		strings.HasPrefix(name, "agent-") && strings.HasSuffix(name, ".meta.json") ||
		filepath.Base(dir) == "chats" && strings.HasPrefix(name, "session-") && strings.HasSuffix(name, ".json")
}

// owner returns the session whose subagents or tool-results folder holds path, and which of the two it is.
func owner(path string) (session, folder string) {
	dirs := strings.Split(filepath.Dir(path), string(filepath.Separator))
	// The deepest layout is SESSION/subagents/workflows/ID/FILE.
	for i := len(dirs) - 1; i >= max(1, len(dirs)-3); i-- {
		direct := i == len(dirs)-1
		if dirs[i] == toolResultsDir && (direct || isUUID(dirs[i-1])) || dirs[i] == subagentsDir && (direct || dirs[i+1] == "workflows") {
			return dirs[i-1], dirs[i]
		}
	}
	return "", ""
}

// RoleOf returns the part that a file has in its session, by its path.
func RoleOf(path string) transcript.Role {
	name := filepath.Base(path)
	switch _, folder := owner(path); {
	case folder == toolResultsDir, strings.HasSuffix(name, ".meta.json"), folder != "" && !strings.Contains(name, ".jsonl"):
		return transcript.SidecarFile
	case folder == subagentsDir, strings.HasPrefix(name, "agent-"):
		return transcript.SubagentFile
	default:
		return transcript.MainFile
	}
}

func isUUID(text string) bool {
	return len(text) == 36 && strings.Count(text, "-") == 4 && strings.Trim(text, "0123456789abcdef-") == ""
}

// label is whose file it is.
type label struct {
	// Session is empty for a prompt history.
	Session string `json:"session"`
	Agent   string `json:"agent"`
	// Settled is false while more content could still change the session.
	Settled bool `json:"settled"`
	// Named is false if the session is only a guess from the file's name.
	Named bool `json:"named"`
}

// identify names the session of a file. Known is what it was filed under before.
func (s *source) identify(known label) label {
	stem, _, _ := strings.Cut(filepath.Base(s.Path), ".jsonl")
	owning, _ := owner(s.Path)
	if s.role == transcript.SidecarFile && owning != "" {
		return label{Session: owning, Agent: "claude", Settled: true, Named: true}
	}
	if IsPromptHistory(s.Path) {
		agent, _ := transcript.Identify(s.sniff(0, glanceBytes))
		return label{Agent: cmp.Or(agent, known.Agent), Settled: true, Named: true}
	}
	// The first lines mostly settle it.
	ends := s.sniff(0, glanceBytes)
	agent, session := transcript.Identify(ends[:bytes.LastIndexByte(ends, '\n')+1])
	if session == "" || cmp.Or(known.Session, session) != session || isUUID(stem) && stem != session {
		ends, agent, session = s.identifyByEnds()
	}
	mentions := func(id string) bool { return id != "" && bytes.Contains(ends, []byte(`"`+id+`"`)) }
	l := label{Session: session, Agent: cmp.Or(s.Agent, agent, known.Agent), Settled: true, Named: true}
	switch {
	// A resumed Claude Code session starts with lines of the old one, and goes by its file's name.
	case stem == s.Session, isUUID(stem) && agent == "claude" && bytes.Contains(ends, []byte(`"sessionId":"`+stem+`"`)):
		l.Session = stem
	case known.Settled && (session == "" || mentions(known.Session)):
		l.Session = known.Session
	case session != "" && len(session) <= maxSessionBytes:
		l.Settled = !isUUID(stem)
	default:
		l.Session = cmp.Or(known.Session, s.Session, owning, stem, filepath.Base(s.Path))
		l.Settled = false
		l.Named = known.Named || s.Session != "" || owning != "" || isUUID(stem)
	}
	l.Session = strings.ToValidUTF8(l.Session, "\ufffd")
	return l
}

func (s *source) identifyByEnds() (ends []byte, agent, session string) {
	ends = s.sniff(0, sniffBytes)
	agent, session = transcript.Identify(ends)
	if s.size <= sniffBytes || s.compressed {
		return ends, agent, session
	}
	tail := s.sniff(max(sniffBytes, s.size-sniffBytes), sniffBytes)
	if session == "" {
		_, lines, _ := bytes.Cut(tail, []byte("\n"))
		agent, session = transcript.Identify(lines)
	}
	return slices.Concat(ends, tail), agent, session
}

func (s *source) sniff(offset, limitBytes int64) []byte {
	b := make([]byte, min(limitBytes, s.size-offset))
	n, _ := io.ReadFull(s.from(offset), b) // the capture that follows meets the same error
	return b[:n]
}

// AgentRoot returns the folder under which an agent keeps all its transcripts,
// given one of them, or else the file's own folder.
func AgentRoot(path string) string {
	dir := filepath.Dir(path)
	if filepath.Base(dir) == "chats" { // Gemini CLI: tmp/PROJECT/chats
		return filepath.Dir(filepath.Dir(dir))
	}
	// The deepest is projects/PROJECT/SESSION/subagents/workflows/ID.
	for above, steps := dir, 0; steps < 6; above, steps = filepath.Dir(above), steps+1 {
		if name := filepath.Base(above); name == "projects" || name == "sessions" || name == "archived_sessions" {
			return above
		}
	}
	return dir
}
