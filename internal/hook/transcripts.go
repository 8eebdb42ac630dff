package hook

import (
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"github.com/reel/reel/internal/capture"
	"github.com/reel/reel/internal/spool"
)

// captureFiles records what is new in the transcripts that the payload names.
// Whatever fails here, the next hook or import takes up.
func captureFiles(w *spool.Writer, p *payload, m moment) {
	c := capture.Capturer{Writer: w, Deadline: time.Now().Add(captureLimit), Alarm: m >= compacts}
	request := capture.Request{Session: p.session, Agent: p.agent}
	for _, named := range []string{p.transcript, p.subagentTranscript} {
		path, err := filepath.EvalSymlinks(named)
		if named == "" || err != nil {
			continue
		}
		if request.Path, err = filepath.Abs(path); err != nil {
			continue
		}
		request.Root = filepath.Dir(request.Path)
		_, _ = c.File(request)
		if named == p.transcript && m >= compacts {
			captureFolder(&c, request)
		}
	}
}

// captureFolder records the subagents and tool results that lie beside a transcript.
func captureFolder(c *capture.Capturer, request capture.Request) {
	_ = filepath.WalkDir(strings.TrimSuffix(request.Path, ".jsonl")+"/", func(path string, entry fs.DirEntry, err error) error {
		if time.Now().After(c.Deadline) {
			return fs.SkipAll
		}
		if err == nil && entry.Type().IsRegular() && capture.Recognized(path) {
			request.Path = path
			_, _ = c.File(request)
		}
		return nil
	})
}
