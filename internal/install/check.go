package install

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/reel/reel/internal/home"
	"github.com/reel/reel/internal/jsonedit"
	"github.com/reel/reel/internal/store"
)

// Check returns why the install does not record, or nil if it does.
func (r *Record) Check(ctx context.Context, view *store.View, settings home.Settings) error {
	if r.orphaned() {
		return nil
	}
	found, err := r.entries()
	if err != nil {
		return fmt.Errorf("%s cannot read its hooks: %w", r.Title(), err)
	}
	missing := slices.DeleteFunc(slices.Clone(r.contract().events), func(event string) bool {
		return slices.ContainsFunc(found, func(e entry) bool {
			return e.event.Key == event && r.Command.recordsLike(e.command()) && strings.Trim(e.group.Get("matcher").String(), ".*") == ""
		})
	})
	if len(found) == 0 {
		return fmt.Errorf("%s no longer has Reel's hooks; run %s, or %s if they are not wanted", r.File, r.again(), r.inProject("uninstall "+string(r.Agent)))
	} else if len(missing) > 0 {
		return fmt.Errorf("%s lacks Reel's hooks for %s, or they have another program, home or matcher; run %s", r.File, strings.Join(missing, ", "), r.again())
	}
	if why := r.disabled(); why != "" {
		return fmt.Errorf("%s does not run Reel's hooks, since %s", r.Title(), why)
	}
	if err := r.probe(ctx); err != nil {
		return fmt.Errorf("the hook of %s does not work: %w; install Reel's programs again, and run %s", r.Title(), err, r.again())
	}
	return r.checkHeard(view, settings)
}

func (r *Record) entries() ([]entry, error) {
	file, err := load(r.File)
	if err != nil {
		return nil, err
	}
	d, err := jsonedit.Parse(file.before, r.contract().comments)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.File, err)
	}
	return entries(d), nil
}

// orphaned is true if the project has been deleted or moved.
func (r *Record) orphaned() bool {
	_, err := os.Stat(r.Project)
	return r.Project != "" && errors.Is(err, fs.ErrNotExist)
}

// again returns the command that repeats the install.
func (r *Record) again() string {
	command := "install " + string(r.Agent)
	switch {
	case r.Command.Overflow:
		command += " --writer-only --overflow"
	case r.Command.WriterOnly:
		command += " --writer-only"
	case r.NoHistory:
		command += " --no-import"
	}
	return r.inProject(command)
}

func (r *Record) inProject(command string) string {
	if r.Project != "" {
		return fmt.Sprintf(`"reel %s --project" in %s`, command, r.Project)
	}
	return `"reel ` + command + `"`
}

// Advice returns why an install with no fault may not be recording, or "" if it is.
func (r *Record) Advice(h home.Home) string {
	switch {
	case r.orphaned():
		return fmt.Sprintf("The project %s is gone. Delete %s to clear this.", r.Project, r.path(h))
	case r.untrusted():
		return r.contract().next
	default:
		return ""
	}
}
