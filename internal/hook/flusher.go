package hook

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/reel/reel/internal/home"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/ring"
)

const drainPoll = 5 * time.Millisecond

// startFlusher runs the reel beside this program, else the one in PATH. It gets a
// session of its own and none of the hook's pipes, so the agent neither waits for
// it nor kills it with the hook.
func startFlusher(h home.Home) {
	self, _ := os.Executable()
	for _, program := range []string{filepath.Join(filepath.Dir(self), "reel"), "reel"} {
		cmd := exec.Command(program, "flush", "--exit-when-idle", "--home", string(h)) //nolint:noctx // it outlives the hook
		cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Setsid: true}
		if cmd.Start() == nil {
			return
		}
	}
}

// drain waits until the sinks hold all that is in the spool, or the deadline comes.
func drain(s spool.Spool, r *ring.Ring, deadline time.Time) {
	goal, err := s.Goal(r, spool.ArchiveCursor)
	for err == nil && time.Until(deadline) > drainPoll {
		var left uint64
		if left, err = goal.Left(); left == 0 {
			return
		}
		_ = s.Nudge() // without it the flusher only takes longer
		time.Sleep(drainPoll)
	}
}
