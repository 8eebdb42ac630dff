package capture

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"
)

// maxRootBytes bounds the file in which Gemini CLI names a project.
const maxRootBytes = 4096

// StartDir returns the working folder in which a file's session began, or "" if its files do not say.
func (c *Capturer) StartDir(request Request) string {
	// Gemini CLI's deepest is tmp/PROJECT/chats/SESSION/FILE.
	for dir, steps := filepath.Dir(request.Path), 0; steps < 3; dir, steps = filepath.Dir(dir), steps+1 {
		if filepath.Base(filepath.Dir(dir)) != "tmp" {
			continue
		}
		if file, err := (Request{Path: filepath.Join(dir, ".project_root")}).open(); err == nil {
			root, _ := io.ReadAll(io.LimitReader(file, maxRootBytes))
			file.Close()
			return string(bytes.TrimSpace(root))
		}
	}
	// A subagent may start anywhere, and a tool's output names no folder.
	if session, folder := owner(request.Path); folder != "" {
		main := request.Path[:strings.LastIndex(request.Path, "/"+session+"/"+folder+"/")+1] + session + ".jsonl"
		if dir := c.firstDir(Request{Path: main}); dir != "" || RoleOf(request.Path) == Sidecar {
			return dir
		}
	}
	return c.firstDir(request)
}

func (c *Capturer) firstDir(request Request) string {
	file, err := request.open()
	if err != nil {
		return ""
	}
	defer file.Close()
	s, err := c.newSource(file, request)
	if err != nil {
		return ""
	}
	for lines := bufio.NewReader(io.LimitReader(s.from(0), sniffBytes)); err == nil; {
		var line []byte
		line, err = lines.ReadBytes('\n')
		if dir := cmp.Or(gjson.GetBytes(line, "cwd").Str, gjson.GetBytes(line, "payload.cwd").Str); dir != "" {
			return dir
		}
	}
	return ""
}
