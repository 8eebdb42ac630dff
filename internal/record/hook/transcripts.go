package hook

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/record/capture"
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
func captureFiles(w *spool.Writer, p *payload, m moment, limit time.Duration) (finished bool) {
	defer func() { finished = recover() == nil && finished }() // the event may be still to come
	c := capture.Capturer{Writer: w, Deadline: time.Now().Add(limit), Silent: true, RehashBytes: turnRehashBytes, Alarm: m == compacts}
	if m >= compacts {
		c.RehashBytes = endRehashBytes
	}
	finished = true
	file := func(request capture.Request) {
		_, err := c.File(request)
		finished = finished && (err == nil || errors.Is(err, fs.ErrNotExist))
	}
	for _, named := range []string{p.transcript, p.subagentTranscript} {
		request, ok := requestFor(p, named)
		if !ok {
			continue
		}
		file(request)
		if named != p.transcript || m < compacts {
			continue
		}
		// Subagents and tool results lie in a folder named like the transcript.
		_ = filepath.WalkDir(strings.TrimSuffix(request.Path, ".jsonl")+"/", func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() && capture.Recognized(path) {
				request.Path = path
				file(request)
			}
			return nil
		})
	}
	return finished
}

// expectFile lets the detectors know of a transcript before any of it is captured,
// since a session can be killed in its first turn.
func expectFile(w *spool.Writer, p *payload) {
	if request, ok := requestFor(p, p.transcript); ok {
		_ = (&capture.Capturer{Writer: w}).Expect(request)
	}
}

func requestFor(p *payload, named string) (capture.Request, bool) {
	path, err := filepath.Abs(named)
	if named == "" || err != nil {
		return capture.Request{}, false
	}
	path = config.Resolve(path)
	return capture.Request{Path: path, Root: capture.AgentRoot(path), Session: p.session, Agent: p.agent}, true
}
