package doctor

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reel/reel/cursor"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/internal/store"
	"github.com/reel/reel/internal/term"
)

// stallPatience is how long a flusher gets to answer. One that works takes a millisecond.
const stallPatience = 5 * time.Second

// SpoolStatus is one spool.
type SpoolStatus struct {
	Path           string         `json:"path"`
	Ring           *RingStatus    `json:"ring"` // null if there is none, or it cannot be opened
	FlusherRunning bool           `json:"flusher_running"`
	Readers        []ReaderStatus `json:"readers"`
	OverflowFiles  int            `json:"overflow_files"`
	OverflowBytes  int64          `json:"overflow_bytes"`
	SetAside       []string       `json:"set_aside"`
	Dropped        int            `json:"dropped"`
	Uncaptured     int            `json:"uncaptured"`
}

// RingStatus is a spool's ring, which holds frames FirstSeq to LastSeq.
type RingStatus struct {
	Log       string `json:"log"`
	SizeBytes int64  `json:"size_bytes"`
	UsedBytes int64  `json:"used_bytes"`
	FirstSeq  uint64 `json:"first_seq"`
	LastSeq   uint64 `json:"last_seq"`
	SyncedSeq uint64 `json:"synced_seq"`
}

// ReaderStatus is one cursor.
type ReaderStatus struct {
	Name string `json:"name"`
	Seq  uint64 `json:"seq"`
	Lag  uint64 `json:"lag"` // in frames
}

func (s *Status) addSpool(st store.Store, sp store.OpenSpool) {
	backlog, err := sp.Backlog()
	s.check(err, sp.Err)
	status := SpoolStatus{
		Path:           string(sp.Spool),
		FlusherRunning: sp.FlusherRunning(),
		Readers:        []ReaderStatus{},
		OverflowFiles:  backlog.OverflowFiles,
		OverflowBytes:  backlog.OverflowBytes,
		SetAside:       append([]string{}, backlog.SetAside...),
		Uncaptured:     backlog.Uncaptured,
	}
	if sp.Ring != nil {
		s.addRing(sp, &status)
	}
	s.addFlusher(sp)
	for _, cause := range slices.Sorted(maps.Keys(backlog.Dropped)) {
		status.Dropped += backlog.Dropped[cause]
		text := fmt.Sprintf("the hook dropped %s (%s)", term.Count(backlog.Dropped[cause], "event"), cause)
		s.problem(text, "once the cause is gone, "+acceptRemedy)
	}
	if backlog.OverflowFiles > 0 && !status.FlusherRunning {
		s.note("%s in %s, safe but not yet in the log; %s", term.Count(backlog.OverflowFiles, "overflow file"), sp.Spool, flushRemedy)
	}
	if backlog.Uncaptured > 0 {
		text := fmt.Sprintf("the hook did not finish %s; one is %s", term.Count(backlog.Uncaptured, "transcript"), backlog.UncapturedCause)
		s.problem(text, fixRemedy+", or if the file is gone, "+acceptRemedy)
	}
	s.addSetAside(st, backlog.SetAside)
	s.Spools = append(s.Spools, status)
}

func (s *Status) addFlusher(sp store.OpenSpool) {
	s.check(sp.CheckStall(sp.Ring, stallPatience))
	if _, err := sp.InUse(); err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.problem(err.Error(), "correct flush.spools")
	}
	for _, failure := range slices.Sorted(maps.Values(sp.Failures())) {
		if sp.Err == nil || failure != sp.Err.Error() {
			s.problem("the flusher's last attempt failed: "+failure, "once that is put right, "+flushRemedy)
		}
	}
}

func (s *Status) addSetAside(st store.Store, paths []string) {
	accepted, err := st.AcceptedFiles()
	s.check(err)
	for _, path := range paths {
		name := filepath.Base(path)
		switch {
		case strings.HasPrefix(name, spool.RecoveredPrefix):
			s.note(`kept by "reel recover", and safe to delete: %s`, path)
		case !spool.MayHoldFrames(path):
			s.note("set aside after a power cut, and never synced: %s", path)
		case slices.Contains(accepted, path):
			s.note("set aside, and its loss accepted: %s", path)
		default:
			s.problem("set aside, and may hold frames that are in no log: "+path, acceptRemedy)
		}
	}
}

func (s *Status) addRing(sp store.OpenSpool, status *SpoolStatus) {
	cursors, err := cursor.List(sp.Ring)
	s.check(err)
	stats, err := sp.Ring.Stats()
	if err != nil {
		s.check(err)
		return
	}
	status.Ring = &RingStatus{
		Log: sp.Log, SizeBytes: stats.SizeBytes, UsedBytes: stats.UsedBytes, FirstSeq: stats.First, LastSeq: stats.Last, SyncedSeq: stats.Synced,
	}
	has := func(name string) bool {
		return slices.ContainsFunc(cursors, func(c cursor.Info) bool { return c.Name == name })
	}
	if !has(spool.ArchiveCursor) {
		cursors = append(cursors, cursor.Info{Name: spool.ArchiveCursor, Seq: stats.First - 1})
	}
	if s.bucket != "" && !has(spool.UploadCursor) {
		cursors = append(cursors, cursor.Info{Name: spool.UploadCursor})
		if s.uploadInVariables && sp.HasResident() && stats.First > 1 {
			text := fmt.Sprintf("the flusher of %s is not uploading, since it does not have this shell's variables", sp.Spool)
			s.problem(text, "put them under [upload] in config.toml")
		}
	}
	for _, c := range cursors {
		if c.Err != nil {
			s.problem(c.Err.Error(), flushRemedy)
		}
		status.Readers = append(status.Readers, ReaderStatus{Name: c.Name, Seq: c.Seq, Lag: stats.Last - min(c.Seq, stats.Last)})
	}
}
