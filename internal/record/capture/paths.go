package capture

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/internal/agent"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/ring/durable"
)

// The lists of paths say where files like a new one have been seen, in case it has moved. An entry is a
// key, a path and a zero byte. All keys that begin alike share a list, so a session costs no file here.

const (
	pathsSuffix = ".paths"
	listDigits  = 2
	// A search takes the newest maxPaths with its key, from the end of a list.
	maxPaths      = 256
	maxPathsBytes = 128 << 10
)

// pathKeys are those of a file's session and, since a file that was cut short names no session, of its name.
func pathKeys(path, session string) [2]string {
	name := filepath.Base(strings.TrimSuffix(path, agent.CompressedSuffix))
	return [2]string{keyOf(session + "\x00" + string(agent.Classify(path).Role)), keyOf(name)}
}

func listOf(key string) string { return key[:listDigits] + pathsSuffix }

func pathEntry(key, path string) string { return key + path + "\x00" }

func (c *Capturer) rememberPath(s *source, l label) error {
	if s.isBackup() { // the agent never moves one
		return nil
	}
	for _, key := range pathKeys(s.Path, l.Session) {
		f, err := c.openCached(listOf(key), os.O_WRONLY|os.O_CREATE|os.O_APPEND)
		if err != nil {
			return err
		}
		_, err = f.WriteString(pathEntry(key, s.Path))
		err = errors.Join(err, f.Close())
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Capturer) readPaths(key string) (paths []string) {
	f, err := c.openCached(listOf(key), os.O_RDONLY)
	if err != nil {
		return nil
	}
	defer f.Close()
	end, _ := f.Seek(0, io.SeekEnd) // a cache that cannot be read is empty
	text := make([]byte, min(end, maxPathsBytes))
	_, _ = f.ReadAt(text, end-int64(len(text)))
	for entry := range bytes.SplitSeq(text, []byte{0}) {
		if path, isOfKey := bytes.CutPrefix(entry, []byte(key)); isOfKey {
			paths = append(paths, string(path))
		}
	}
	return paths[max(0, len(paths)-maxPaths):]
}

// relistPaths makes the lists again from the checkpoints. A file that a hook adds meanwhile may be left out until the next time.
func relistPaths(sp spool.Spool) error {
	lists := map[string]string{}
	dir := sp.CheckpointDir()
	for _, key := range checkpointKeys(sp) {
		state := loadCheckpoint(filepath.Join(dir, key))
		if state.Transcript == "" || transcript.IsBackupPath(state.Path) {
			continue
		}
		for _, key := range pathKeys(state.Path, state.Label.Session) {
			lists[listOf(key)] += pathEntry(key, state.Path)
		}
	}
	var errs []error
	for _, path := range filesIn(dir) {
		if filepath.Ext(path) == pathsSuffix {
			errs = append(errs, os.RemoveAll(path))
		}
	}
	for name, entries := range lists {
		errs = append(errs, appendTo(filepath.Join(dir, name), entries))
	}
	return errors.Join(append(errs, durable.SyncDir(dir))...)
}

func appendTo(path, text string) error {
	f, _, err := durable.OpenRegular(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND)
	if err != nil {
		return err
	}
	_, err = f.WriteString(text)
	return errors.Join(err, f.Close())
}
