package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"github.com/reel/reel/bench/report"
	"github.com/reel/reel/flush/archive"
)

// knownSession is the oldest in every home with a history.
var knownSession = conversation{session: "known", lines: 4000}

// historyStepBytes is the unit of a history's length, and the most of it that is on disk uncompressed.
func (h *harness) historyStepBytes() int { return pick[int](h, 400e6, 2e6) }

func (h *harness) historySize(steps int) string {
	return report.Bytes.Format(float64(steps * h.historyStepBytes()))
}

// homeWithHistory returns a home that has archived that many steps of history. It is made once.
func (h *harness) homeWithHistory(steps int) (home, error) {
	made := home{harness: h, path: filepath.Join(h.kept, fmt.Sprint("home-", steps*h.historyStepBytes()))}
	done := made.path + ".done"
	if _, err := os.Stat(done); err == nil {
		return made, nil
	}
	source, err := h.newHistory()
	if err != nil {
		return made, err
	}
	files := filepath.Join(h.dir, "history")
	known := files + "-known.jsonl"
	if err := errors.Join(os.RemoveAll(made.path), os.WriteFile(known, knownSession.text(0), 0o600), made.do("import", known)); err != nil {
		return made, err
	}
	for range steps {
		if err := errors.Join(source.write(files, h.historyStepBytes()), made.do("import", files), os.RemoveAll(files)); err != nil {
			return made, err
		}
	}
	if err := made.repackArchive(); err != nil {
		return made, err
	}
	return made, os.WriteFile(done, nil, 0o600)
}

// repackArchive does at once what a flusher would in time.
func (h home) repackArchive() error {
	store := filepath.Join(h.path, "store")
	logs, err := os.ReadDir(filepath.Join(store, "archive"))
	if err != nil {
		return err
	}
	for _, log := range logs {
		a := archive.Archive{Dir: filepath.Join(store, "archive", log.Name()), IndexDir: filepath.Join(store, "index", log.Name()), Log: log.Name()}
		if _, err := a.Repack(h.ctx, math.MaxInt64); err != nil {
			return err
		}
	}
	return nil
}
