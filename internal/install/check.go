package install

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reel/reel/internal/home"
	"github.com/reel/reel/internal/jsonedit"
	"github.com/reel/reel/internal/shell"
	"github.com/reel/reel/internal/store"
)

// Check returns why the install does not record, or nil if it does.
func (r *Record) Check(ctx context.Context, view *store.View, settings home.Settings) error {
	found, err := r.entries()
	if err != nil {
		return fmt.Errorf("%s cannot read its hooks: %w", r.Title(), err)
	}
	missing := slices.DeleteFunc(slices.Clone(r.contract().events), func(event string) bool {
		return slices.ContainsFunc(found, func(e entry) bool {
			return e.event.Key == event && programOf(e.command()) == shell.Quote(r.Command.Program)
		})
	})
	if len(missing) == len(r.contract().events) {
		return fmt.Errorf(`%s no longer has Reel's hooks; run %s, or "reel uninstall" if they are not wanted`, r.File, r.again())
	} else if len(missing) > 0 {
		return fmt.Errorf("%s lacks Reel's hooks for %s; run %s", r.File, strings.Join(missing, ", "), r.again())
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

// again returns the command that repeats the install.
func (r *Record) again() string {
	command := "reel install " + string(r.Agent)
	if r.Command.WriterOnly {
		command += " --writer-only"
	}
	if r.Command.Overflow {
		command += " --overflow"
	}
	if r.Project != "" {
		return fmt.Sprintf(`"%s --project" in %s`, command, r.Project)
	}
	return `"` + command + `"`
}

// Advice returns what may yet keep a sound install from recording.
func (r *Record) Advice() string {
	if r.Untrusted() {
		return r.contract().next
	}
	return ""
}
