// Package restore puts a recorded session where its agent will find it.
package restore

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/internal/repair"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/ring/durable"
)

// Request is one session to put back.
type Request struct {
	Catalog *session.Catalog
	// Plan is the main transcript. With Healthy, only its transcript counts.
	Plan    session.Plan
	Healthy bool
	// Cwd, if set, is the folder to resume in, and not the session's own.
	Cwd string
	// RecordOld, if set, allows a different file at the path to be replaced, once it has been passed that.
	RecordOld func(path string) error
	// Say is told what the user should know.
	Say func(format string, arguments ...any)
}

// Outcome is a session that is in place.
type Outcome struct {
	Path, Command string
	// Faults are the errors in what was written, by file. If the main transcript has any, Healthy is where it last had none, or nil.
	Faults  map[string][]transcript.Fault
	Healthy *Point

	subagents []string
}

// Run writes the session's files, the main transcript last, and checks them.
func (r Request) Run() (*Outcome, error) {
	t := r.Plan.Transcript
	if t.Role != transcript.MainFile {
		return nil, errors.New("this session's main transcript was not recorded, so it cannot be resumed; --to DIR writes what there is")
	}
	if !regexp.MustCompile(`^\w[\w-]{0,127}$`).MatchString(t.Session) {
		return nil, fmt.Errorf("%q is not an id that an agent resumes; use -o FILE", t.Session)
	}
	var scratch session.Scratch
	defer scratch.Close()
	recorded, err := scratch.Copies([]*session.Catalog{r.Catalog}, func(other *session.Transcript) bool { return other == t && len(t.Generations) > 1 })
	if err != nil {
		return nil, err
	}
	text, err := r.text(&scratch, recorded)
	if err != nil {
		return nil, err
	}
	o, err := r.place(text)
	if err != nil {
		return nil, err
	}
	for _, path := range append(o.subagents, o.Path) {
		if faults, err := check(path, recorded); err != nil {
			return nil, fmt.Errorf("%s is in place, but could not be checked: %w", path, err)
		} else if len(faults) > 0 {
			o.Faults[path] = faults
		}
	}
	if o.Faults[o.Path] != nil {
		o.Healthy, err = lastHealthy(r.Catalog, t, recorded)
	}
	return o, err
}

func (r Request) text(scratch *session.Scratch, recorded []io.ReaderAt) (*io.SectionReader, error) {
	if !r.Healthy {
		return scratch.Add(r.Catalog, r.Plan)
	}
	point, err := lastHealthy(r.Catalog, r.Plan.Transcript, recorded)
	if err != nil || point == nil {
		return nil, cmp.Or(err, errors.New(`no recorded point of this session is healthy; restore it without --healthy, and run "reel repair"`))
	}
	r.Say("The last healthy point is %v.", point)
	text, err := scratch.Add(r.Catalog, point.plan)
	return io.NewSectionReader(text, 0, point.sizeBytes), err
}

func (r Request) place(text *io.SectionReader) (*Outcome, error) {
	t := r.Plan.Transcript
	s, err := r.describe(text)
	if err != nil {
		return nil, err
	}
	path, command, err := locate(t.Agent, runtime.GOOS, s)
	if err != nil {
		return nil, err
	}
	o := &Outcome{Path: path, Command: s.inFolder(command), Faults: map[string][]transcript.Fault{}}
	write, err := r.writer(path, text)
	if err == nil && t.Agent == "claude" {
		o.subagents, err = r.writeOthers(path)
	}
	if err == nil {
		err = write()
	}
	return o, err
}

// writer returns the function that writes the main transcript, or says why it must not be.
func (r Request) writer(path string, text *io.SectionReader) (func() error, error) {
	whole := func() io.Reader { return io.NewSectionReader(text, 0, text.Size()) }
	fill := func(w io.Writer) error {
		_, err := io.Copy(w, whole())
		return err
	}
	existing, _, err := durable.OpenRegular(path, os.O_RDONLY)
	if errors.Is(err, fs.ErrNotExist) {
		return func() error {
			return cmp.Or(durable.MkdirAll(filepath.Dir(path)), durable.Publish(path, func(f *os.File) error { return fill(f) }))
		}, nil
	} else if err != nil {
		return nil, err
	}
	defer existing.Close()
	if sameContent(existing, whole()) {
		return func() error { return os.Chtimes(path, time.Time{}, time.Now()) }, nil // or the agent's sweep may take it
	} else if r.RecordOld == nil {
		return nil, fmt.Errorf("%s is there already, and differs; --replace records it, keeps a backup and puts this in its place", path)
	}
	old, err := repair.Still(path)
	if err == nil {
		err = r.RecordOld(path)
	}
	return func() error {
		backup, err := old.Replace(fill)
		if backup != "" {
			r.Say("The file that was there is recorded, and kept as %s.", backup)
		}
		return err
	}, err
}

// writeOthers writes the subagents and tool results of Claude Code, and returns the paths of the first.
func (r Request) writeOthers(main string) (subagents []string, err error) {
	t := r.Plan.Transcript
	dir := filepath.Dir(main)
	var plans []session.Plan
	var names []string
	taken := map[string]bool{"": true}
	for _, other := range r.Catalog.Transcripts {
		plan, begun := other.Latest()
		if name := claudeName(t.Session, other.Path); begun && other.Role != transcript.MainFile && !taken[name] {
			plans = append(plans, plan)
			names = append(names, name)
			taken[name] = true
		}
	}
	if dir != filepath.Dir(t.Path) && slices.ContainsFunc(names, func(name string) bool { return strings.Contains(name, "/tool-results/") }) {
		r.Say("The transcript names its large tool results by their old paths. They are now in %s.", filepath.Join(dir, t.Session, "tool-results"))
	}
	projects, _ := os.ReadDir(filepath.Dir(dir))
	for _, project := range projects {
		rival := filepath.Join(filepath.Dir(dir), project.Name(), filepath.Base(main))
		if _, err := os.Lstat(rival); err == nil && rival != main {
			r.Say("%s is the same session. While both exist, Claude Code resumes each only from its own folder.", rival)
		}
	}
	unwritten := writeNamed(r.Catalog, dir, plans, names, func(path string, plan session.Plan, failure error) {
		if failure == nil && plan.Transcript.Role == transcript.SubagentFile {
			subagents = append(subagents, path)
		}
		if errors.Is(failure, fs.ErrExist) {
			r.Say("Left %s as it is, though it differs from the record.", path)
		} else if err = errors.Join(err, failure); plan.Missing != nil {
			r.Say("%v", plan.Missing)
		}
	})
	return subagents, errors.Join(unwritten, err)
}

func check(path string, recorded []io.ReaderAt) ([]transcript.Fault, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	faults, err := transcript.Check(file, recorded...)
	if errors.Is(err, transcript.ErrNotLines) && strings.HasSuffix(path, ".json") { // an older Gemini CLI's
		return nil, nil
	}
	return slices.DeleteFunc(faults, func(f transcript.Fault) bool { return !f.IsError() }), err
}
