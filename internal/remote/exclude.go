package remote

import (
	"errors"
	"strings"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/flush"
	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/internal/activity"
	"github.com/reel/reel/internal/capture"
	"github.com/reel/reel/internal/home"
	"github.com/reel/reel/internal/importer"
	"github.com/reel/reel/internal/store"
)

// maxOpening is how many of a session's first events are searched for its folder.
const maxOpening = 100

// screen keeps out of the upload what was recorded before its project was excluded,
// or by a sandbox that has other settings. It opens no path that a frame names.
type screen struct {
	home home.Home
	log  store.Log
	// began has the folder of each session for which that is known.
	began map[string]string
}

func (s *screen) excluded(frames []flush.Frame) (picked []int, err error) {
	projects, err := s.home.Exclusions()
	if err != nil || len(projects) == 0 {
		return nil, err
	}
	belongs, verdicts := importer.Belonging(projects), map[[3]string]bool{}
	for i, frame := range frames {
		e := frame.Event()
		if e.Scope != codec.ScopeHook && e.Scope != codec.ScopeTranscript {
			continue
		}
		place, _ := capture.PlaceOf(&e)
		key := [3]string{e.CorrelationID, place.Path, e.Detail["cwd"]}
		if _, judged := verdicts[key]; !judged {
			dir, err := s.startDir(e.CorrelationID)
			if err != nil {
				return nil, err
			}
			verdicts[key] = belongs(place.Path, dir) || projects.Has(e.Detail["cwd"])
		}
		if verdicts[key] {
			picked = append(picked, i)
		}
	}
	return picked, nil
}

func (s *screen) startDir(session string) (string, error) {
	if dir, known := s.began[session]; known || session == "" {
		return dir, nil
	}
	seen := 0
	for e, err := range s.log.Events(archive.Filter{Session: session}) {
		if _, lost := errors.AsType[*archive.LostError](err); err != nil && !lost {
			return "", err
		}
		dir := folderIn(&e)
		if seen++; dir != "" || seen == maxOpening {
			s.began[strings.Clone(session)] = strings.Clone(dir)
			break
		}
	}
	return s.began[session], nil
}

// folderIn passes over subagents, which may start anywhere.
func folderIn(e *codec.Event) string {
	if dir := e.Detail["cwd"]; dir != "" || e.Name == string(capture.Subagent) {
		return dir
	}
	for entry := range activity.Entries(e) {
		if entry.Kind == transcript.Workspace {
			return entry.Text
		} else if entry.Dir != "" {
			return entry.Dir
		}
	}
	return ""
}
