package install

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/internal/store"
)

const (
	probeSession = "reel-doctor"
	probePoll    = 10 * time.Millisecond
)

// probe runs the installed command as the agent would, but against a scratch home,
// and waits for the event and for the flusher that it starts.
func (r *Installation) probe(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "reel-doctor")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	ctx, cancel := context.WithTimeout(ctx, hookTimeout)
	defer cancel()
	scratch := config.Home(dir)
	command := r.Command
	command.Home = dir
	shell := r.contract().shell()
	cmd := exec.CommandContext(ctx, shell, "-c", command.line(r.Agent, false))
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "REEL_") }),
		"REEL_RING_SIZE=64KiB", "REEL_FLUSH_IDLE=50ms", "REEL_LAKE_ENABLED=false")
	cmd.Stdin = strings.NewReader(`{"hook_event_name":"SessionStart","session_id":"` + probeSession + `"}`)
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s could not run its command: %w", shell, err)
	}
	sp := spool.Spool(scratch.Spool())
	if used, _ := sp.InUse(); !used {
		return fmt.Errorf("%s recorded nothing", r.Command.Program)
	}
	for {
		hot, archived := look(scratch)
		switch {
		case command.WriterOnly && hot, archived && !sp.FlusherRunning():
			return nil
		case command.WriterOnly, ctx.Err() != nil && !hot:
			return fmt.Errorf("this reel cannot read what %s recorded", r.Command.Program)
		case ctx.Err() != nil:
			return fmt.Errorf("it records, but the flusher, %s, did not archive that", filepath.Join(filepath.Dir(r.Command.Program), "reel"))
		}
		time.Sleep(probePoll)
	}
}

// look says whether the probe's event is anywhere in the home, and whether it is in the archive.
func look(h config.Home) (found, archived bool) {
	sp := spool.Spool(h.Spool())
	waiting, _ := sp.Overflows()
	view, err := store.Store(h.Store()).View(sp)
	if err != nil {
		return false, false
	}
	defer view.Close()
	for _, log := range view.Logs {
		for e, err := range log.Events(archive.Filter{Session: probeSession}) {
			last, _ := log.Archive.Last()
			return err == nil, err == nil && last >= e.Seq
		}
	}
	return len(waiting) > 0, false
}
