package importer

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// settleDelay gathers an agent's burst of writes into one capture.
	settleDelay = 500 * time.Millisecond
	// absentInterval is how often a folder that does not exist is looked for.
	absentInterval = 2 * time.Second
	// sweepInterval bounds the delay for a change that the kernel did not report.
	sweepInterval = 10 * time.Minute
	// pollInterval is for macOS, where watching a folder holds every file in it open.
	pollInterval = 5 * time.Second
	// finishLimit bounds the last sweep, after a request to stop.
	finishLimit = 5 * time.Second
	// followRehashBytes is the size up to which every change is compared whole.
	followRehashBytes = 8 << 20
)

// Opener returns a target whose ring the caller closes.
type Opener func(context.Context) (Target, error)

type follower struct {
	watcher *fsnotify.Watcher
	roots   map[string]string // each folder as named, and as resolved while it exists
	changed map[string]File
	// polled, unless it is nil, stands in for the watches. It has each file as it was last seen.
	polled map[string]File
	warn   func(error)
	warned bool
}

// Follow captures the transcripts under the folders, now and as they change, until
// ctx ends. It opens a target for each round, since the ring and the settings can change.
func Follow(ctx context.Context, folders []string, open Opener, warn func(error)) {
	follow(ctx, folders, open, warn, runtime.GOOS == "darwin")
}

func follow(ctx context.Context, folders []string, open Opener, warn func(error), poll bool) {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		warn(err)
		return
	}
	defer watcher.Close()
	f := follower{watcher: watcher, roots: map[string]string{}, changed: map[string]File{}, warn: warn}
	sweep := time.NewTicker(sweepInterval)
	defer sweep.Stop()
	var polls <-chan time.Time
	if poll {
		f.polled = map[string]File{}
		polls = time.Tick(pollInterval)
	}
	f.findRoots(folders)
	due := time.After(0)
	var absent <-chan time.Time
	for {
		if absent == nil && len(f.roots) < len(folders) {
			absent = time.After(absentInterval)
		}
		select {
		case <-ctx.Done():
			f.finish(ctx, folders, open)
			return
		case <-due:
			due = nil
			if err := f.capture(ctx, open); err != nil && ctx.Err() == nil {
				warn(err)
				due = time.After(10 * absentInterval)
			}
		case e := <-watcher.Events:
			f.notice(e)
		case <-watcher.Errors: // events were dropped
			clear(f.roots)
		case <-sweep.C:
			clear(f.roots)
			clear(f.polled)
		case <-polls:
			clear(f.roots)
			f.findRoots(folders)
		case <-absent:
			absent = nil
			f.findRoots(folders)
		}
		if due == nil && len(f.changed) > 0 {
			due = time.After(settleDelay)
		}
	}
}

// finish sweeps once more, since a container that is shutting down has no later.
func (f *follower) finish(ctx context.Context, folders []string, open Opener) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), finishLimit)
	defer cancel()
	clear(f.roots)
	f.findRoots(folders)
	if err := f.capture(ctx, open); err != nil {
		f.warn(err)
	}
}

func (f *follower) findRoots(folders []string) {
	for _, folder := range folders {
		if f.roots[folder] != "" {
			continue
		}
		if root, err := resolve(folder); err == nil {
			f.roots[folder] = root
			f.add(root, root)
		}
	}
}

func (f *follower) add(root, path string) {
	walk(root, path, f.warn, func(dir string, isDir bool) {
		if isDir {
			f.watch(dir)
		}
	}, func(file File) {
		if file.Path == root { // the settings name a file
			f.watch(root)
		}
		if f.polled[file.Path] != file {
			f.changed[file.Path] = file
		}
		if f.polled != nil {
			f.polled[file.Path] = file
		}
	})
}

func (f *follower) watch(path string) {
	if f.polled != nil {
		return
	}
	if err := f.watcher.Add(path); err != nil && !errors.Is(err, fs.ErrNotExist) && !f.warned {
		f.warned = true
		f.warn(&os.PathError{Op: "only sweeps will see changes; cannot watch", Path: path, Err: err})
	}
}

func (f *follower) notice(e fsnotify.Event) {
	for folder, root := range f.roots {
		// A folder that is renamed loses its watch, even one set up under its new name.
		if e.Name == root && e.Has(fsnotify.Remove) || e.Has(fsnotify.Rename) {
			delete(f.roots, folder)
		} else if e.Has(fsnotify.Create|fsnotify.Write) && strings.HasPrefix(e.Name+string(filepath.Separator), root+string(filepath.Separator)) {
			f.add(root, e.Name)
		}
	}
}

func (f *follower) capture(ctx context.Context, open Opener) error {
	w, err := open(ctx)
	if err != nil {
		return err
	}
	defer w.Ring.Close()
	// A folder may have left the settings since this began, as by an uninstall.
	maps.DeleteFunc(f.changed, func(path string, _ File) bool { return !w.Followed.Has(path) })
	files := slices.SortedFunc(maps.Values(f.changed), func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	_, err = importFiles(ctx, w, files, followRehashBytes, func(int64, int64) {}, f.warn)
	if err == nil {
		clear(f.changed)
	}
	return err
}
