package restore

import (
	"cmp"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/internal/agent"
	"github.com/reel/reel/internal/term"
)

// target is what decides where an agent looks.
type target struct {
	id, cwd string
	began   time.Time
	// path is where the transcript was recorded. It comes from a spool.
	path string
}

// describe finds when the session began, and the folder to resume it in.
func (r Request) describe(text *io.SectionReader) (s target, err error) {
	t := r.Plan.Transcript
	s = target{id: t.Session, path: t.Path}
	// A session that moved belongs to a later folder than its first: the one that its project is named after.
	project := filepath.Base(filepath.Dir(t.Path))
	settled := func() bool {
		return !s.began.IsZero() && s.cwd != "" && (t.Agent != "claude" || agent.ClaudeProject(s.cwd) == project)
	}
	cutter := transcript.NewCutter(io.NewSectionReader(text, 0, text.Size()))
	for frame, err := cutter.Next(); err == nil && !settled(); frame, err = cutter.Next() {
		for e := range transcript.Entries(frame.Bytes) {
			s.began = cmp.Or(s.began, e.Time)
			if s.cwd == "" || e.Dir != "" && agent.ClaudeProject(e.Dir) == project {
				s.cwd = strings.Clone(e.Dir)
			}
		}
	}
	s.began = cmp.Or(s.began, t.Generations[0].Time)
	s.cwd = cmp.Or(s.cwd, r.Catalog.Cwd)
	if r.Cwd == "" && (s.cwd == "" || t.Agent == "gemini" && !s.usable()) {
		r.Cwd = "."
		r.Say("The session's working folder is not recorded, so it is put back for this one. Give another with --cwd DIR.")
	}
	if r.Cwd != "" {
		s.cwd, err = filepath.Abs(r.Cwd)
		if err != nil {
			return s, err
		}
	}
	if resolved, err := filepath.EvalSymlinks(s.cwd); err == nil && s.usable() {
		s.cwd = resolved
	} else {
		r.Say("The session's folder, %s, is not on this machine. Create it, or give another with --cwd DIR.", s.cwd)
	}
	return s, nil
}

// usable reports whether the working folder can stand in a command.
func (s target) usable() bool { return filepath.IsAbs(s.cwd) && term.Escape(s.cwd) == s.cwd }

func (s target) inFolder(command string) string {
	if !s.usable() {
		return command
	}
	return "cd " + term.ShellQuote(s.cwd) + " && " + command
}
