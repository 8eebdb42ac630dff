package hook

import (
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"github.com/reel/reel/internal/capture"
	"github.com/reel/reel/internal/spool"
)

// A transcript that grew is compared whole up to these sizes, which keeps the
// cost of a turn constant and still catches an edit before the session is over.
const (
	turnRehashBytes = 1 << 20
	endRehashBytes  = 64 << 20
)

// captureFiles records what is new in the transcripts that the payload names.
// What it cannot finish leaves a note, until the next hook or import takes it up.
func captureFiles(w *spool.Writer, p *payload, m moment, limit time.Duration) {
	c := capture.Capturer{Writer: w, Deadline: time.Now().Add(limit), Silent: true, RehashBytes: turnRehashBytes}
	if m >= compacts {
		c.Alarm, c.RehashBytes = true, endRehashBytes
	}
	request := capture.Request{Session: p.session, Agent: p.agent}
	for _, named := range []string{p.transcript, p.subagentTranscript} {
		path, err := filepath.EvalSymlinks(named)
		if named == "" || err != nil {
			continue
		}
		if request.Path, err = filepath.Abs(path); err != nil {
			continue
		}
		request.Root = capture.AgentRoot(request.Path)
		_, _ = c.File(request)
		if named == p.transcript && m >= compacts {
			captureFolder(&c, request)
		}
	}
}

// captureFolder records the subagents and tool results that lie beside a transcript.
func captureFolder(c *capture.Capturer, request capture.Request) {
	_ = filepath.WalkDir(strings.TrimSuffix(request.Path, ".jsonl")+"/", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && capture.Recognized(path) {
			request.Path = path
			_, _ = c.File(request)
		}
		return nil
	})
}
