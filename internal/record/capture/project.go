package capture

import (
	"bufio"
	"bytes"
	"io"
	"path/filepath"
	"strings"

	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/internal/record/exclude"
)

// maxRootBytes bounds the file in which Gemini CLI names a project.
const maxRootBytes = 4096

// Locate returns what a file's session says of its folder. It reads until that settles
// the matter for the screen, and no more than limitBytes of a file.
func (c *Capturer) Locate(request Request, s *exclude.Matcher, limitBytes int64) exclude.Session {
	session := exclude.Session{Transcript: request.Path}
	session.AddFolder(MarkedProject(request.Path))
	// A subagent may start anywhere, and a tool's output names no folder.
	if main := MainOf(request.Path); main != request.Path {
		c.readFolders(Request{Path: main}, &session, s, limitBytes)
	}
	if len(session.Folders) == 0 && RoleOf(request.Path) != transcript.SidecarFile {
		c.readFolders(request, &session, s, limitBytes)
	}
	return session
}

// MainOf returns the transcript beside the folder of subagents or tool results that path is in, or else path.
func MainOf(path string) string {
	session, folder := owner(path)
	at := strings.LastIndex(path, "/"+session+"/"+folder+"/")
	if folder == "" || at < 0 {
		return path
	}
	return path[:at+1] + session + ".jsonl"
}

// MarkedProject returns the working folder that Gemini CLI has noted beside a transcript, or "".
func MarkedProject(path string) string {
	// The deepest is tmp/PROJECT/chats/SESSION/FILE.
	dir := path
	for range 3 {
		dir = filepath.Dir(dir)
		if filepath.Base(filepath.Dir(dir)) != "tmp" {
			continue
		}
		file, err := Request{Path: filepath.Join(dir, ".project_root")}.open()
		if err != nil {
			continue
		}
		root, _ := io.ReadAll(io.LimitReader(file, maxRootBytes))
		file.Close()
		return string(bytes.TrimSpace(root))
	}
	return ""
}

// readFolders passes over a file that cannot be read, which cannot be captured either.
func (c *Capturer) readFolders(request Request, session *exclude.Session, s *exclude.Matcher, limitBytes int64) {
	file, err := request.open()
	if err != nil {
		return
	}
	defer file.Close()
	source, err := c.newSource(file, request)
	if err != nil {
		return
	}
	lines := bufio.NewReader(io.LimitReader(source.from(0), limitBytes))
	for err == nil && !s.Settled(*session) {
		var line []byte
		line, err = lines.ReadBytes('\n')
		session.AddLine(line)
	}
}
