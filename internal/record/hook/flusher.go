package hook

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/ring"
)

const (
	drainPoll    = 5 * time.Millisecond
	restartAfter = 300 * time.Millisecond
	maxStarts    = 3
)

// startFlusher runs the reel beside this program, else the one in PATH. It gets a
// session of its own and none of the hook's pipes, so the agent neither waits for
// it nor kills it with the hook.
func startFlusher(h config.Home) {
	self, _ := os.Executable()
	for _, program := range []string{filepath.Join(filepath.Dir(self), "reel"), "reel"} {
		cmd := exec.Command(program, "flush", "--exit-when-idle", "--home", string(h)) //nolint:noctx // it outlives the hook
		cmd.Dir = "/"
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		if cmd.Start() == nil {
			return
		}
	}
}

// drain waits until the sinks hold all that is in the spool, or the deadline comes.
// It only watches cursors, so nothing that the network does can hold it up.
func drain(h config.Home, s spool.Spool, r *ring.Ring, deadline time.Time) {
	sinks := []string{spool.ArchiveCursor}
	settings, _ := h.Settings()
	// In a sandbox the settings are the host's, and only the cursor shows.
	for sink, on := range map[string]bool{
		spool.UploadCursor: settings.Upload.URL != "", spool.LokiCursor: settings.Loki.URL != "",
		spool.EpitaphCursor: settings.Epitaph.Enabled && !s.HasResident(),
	} {
		if _, runs := spool.Position(r, sink); runs || on {
			sinks = append(sinks, sink)
		}
	}
	goal, err := s.Goal(r, sinks...)
	for started, starts := time.Now(), 1; err == nil && time.Until(deadline) > 2*drainPoll; time.Sleep(drainPoll) {
		var left uint64
		left, err = goal.Left()
		if left == 0 {
			return
		}
		_ = s.Nudge(sinks...) // without it the flusher only takes longer
		// The lock's holder may have been on its way out.
		if time.Since(started) > restartAfter && starts < maxStarts && !s.HasResident() {
			startFlusher(h)
			started = time.Now()
			starts++
		}
	}
}
