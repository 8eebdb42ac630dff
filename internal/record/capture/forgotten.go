package capture

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/ring/durable"
)

// DropForgotten deletes the checkpoints of forgotten sessions' files that are gone, since a path names its project.
// A file that is still there needs its checkpoint. The spool must be the home's own.
func DropForgotten(sp spool.Spool) error {
	if len(filesIn(sp.CheckpointDir())) > 0 {
		lock, err := lockLists(sp)
		if err != nil {
			return err
		}
		defer lock.Close()
	}
	var gone []string
	var errs []error
	for _, dir := range []string{sp.CheckpointDir(), sp.ForgottenDir()} {
		for _, path := range filesIn(dir) {
			state := loadCheckpoint(path)
			if sp.HasForgotten(state.Label.Session) && isGone(state.Path) {
				gone = append(gone, state.Path)
				errs = append(errs, removeForGood(path))
			}
		}
	}
	if len(gone) == 0 {
		return nil
	}
	isListed := false
	for _, path := range filesIn(sp.CheckpointDir()) {
		if filepath.Ext(path) != "" && listsAny(path, gone) {
			isListed = true
			errs = append(errs, removeForGood(path))
		}
	}
	if isListed {
		errs = append(errs, relistPaths(sp))
	}
	return errors.Join(errs...)
}

// removeForGood outlasts a power cut, after which nothing would try again.
func removeForGood(path string) error {
	if err := os.RemoveAll(path); err != nil {
		return err
	}
	return durable.SyncDir(filepath.Dir(path))
}

// maxHeaderBytes bounds the first record of a transcript, for a hook that must be quick.
const maxHeaderBytes = 1 << 20

// ReadParent returns the session of a subagent's main transcript, and the one that started it. For any other file both are "".
func ReadParent(request Request) (session, parent string) {
	file, err := request.open()
	if err != nil {
		return "", ""
	}
	defer file.Close()
	header, _ := bufio.NewReader(io.LimitReader(file, maxHeaderBytes)).ReadBytes('\n')
	parent = transcript.LineageIn(&codec.Event{Detail: map[string]string{"path": request.Path}, Payload: header}).Parent
	if parent == "" {
		return "", ""
	}
	request.Session = "" // the file alone must say whose it is
	source, err := new(Capturer).newSource(file, request)
	if err != nil {
		return "", ""
	}
	return source.identify(label{}).Session, parent
}

func filesIn(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir) // a cache that cannot be listed is empty
	for _, entry := range entries {
		paths = append(paths, filepath.Join(dir, entry.Name()))
	}
	return paths
}

// loadCheckpoint returns the zero checkpoint for a file that has none.
func loadCheckpoint(path string) checkpoint {
	f, _, err := durable.OpenRegular(path, os.O_RDONLY)
	if err != nil {
		return checkpoint{}
	}
	defer f.Close()
	return checkpointFile{File: f}.load()
}

func isGone(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// listsAny looks into a list of the paths at which a file's beginning was seen.
func listsAny(list string, paths []string) bool {
	text, _ := os.ReadFile(list)
	return slices.ContainsFunc(paths, func(path string) bool { return strings.Contains(string(text), path) })
}
