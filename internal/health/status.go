// Package health says how the recorder stands: at a glance, or by reading every byte.
package health

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reel/reel/cursor"
	"github.com/reel/reel/flush/upload"
	"github.com/reel/reel/internal/checkup"
	"github.com/reel/reel/internal/doctor"
	"github.com/reel/reel/internal/home"
	"github.com/reel/reel/internal/plain"
	"github.com/reel/reel/internal/remote"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/internal/store"
)

// Status is the output of "reel status --json". Fields are only ever added.
type Status struct {
	Home   string        `json:"home"`
	Spools []SpoolStatus `json:"spools"`
	Logs   []LogStatus   `json:"logs"`
	// NeedRepair has the ids of the sessions that ended with an error in their transcript.
	NeedRepair []string `json:"need_repair"`
	// Problems say what is lost or failing, and Notes what only waits or is set aside.
	Problems []string `json:"problems"`
	Notes    []string `json:"notes"`

	uploads bool
}

// AddFindings counts as problems what the detectors last found, and the sessions that need repair.
func (s *Status) AddFindings(st store.Store) {
	for _, note := range checkup.Notes(st) {
		s.NeedRepair = append(s.NeedRepair, note.Session)
		s.problem(`session %s needs repair: %s; run "reel repair" on %s, or delete %s to clear this`, note.Session, note.Problem, note.Path, note.File)
	}
	for _, f := range doctor.Saved(st) {
		s.problem("%v (as of %s)", f, plain.Time(doctor.LastRun(st)))
	}
}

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

// LogStatus is one log's archive.
type LogStatus struct {
	ID          string `json:"id"`
	Spool       string `json:"spool"`
	ForkedFrom  string `json:"forked_from,omitempty"`
	Pulled      bool   `json:"pulled"`
	FirstSeq    uint64 `json:"first_seq"`
	ArchivedSeq uint64 `json:"archived_seq"`
	Segments    int    `json:"segments"`
	SizeBytes   int64  `json:"size_bytes"`
	Lost        int64  `json:"lost"` // frames that are tombstones, undecodable or missing
}

// Look gathers the status from headers and indexes.
func Look(h home.Home, settings home.Settings, view *store.View) *Status {
	ringBytes := settings.Ring.Size.Bytes
	s := &Status{Home: string(h), uploads: settings.Upload.URL != "", Spools: []SpoolStatus{}, Logs: []LogStatus{}, NeedRepair: []string{}, Problems: []string{}, Notes: []string{}}
	for _, sp := range view.Spools {
		s.addSpool(sp)
	}
	if r := s.Spools[0].Ring; r != nil && (r.SizeBytes < ringBytes || r.SizeBytes >= ringBytes+4096) {
		s.note("the ring keeps the size it was made with, not the %s in the settings; docs/settings.md says how to change it", plain.Size(ringBytes))
	}
	for _, log := range view.Logs {
		s.addLog(log)
	}
	if s.uploads && remote.StateOf(store.Store(h.Store()), settings.Upload).Unconditional() {
		s.problem("%s: %v; Reel looks before each upload, but use a store that honours it", settings.Upload.URL, upload.ErrUnconditional)
	}
	return s
}

func (s *Status) problem(format string, arguments ...any) {
	s.Problems = append(s.Problems, fmt.Sprintf(format, arguments...))
}

func (s *Status) note(format string, arguments ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, arguments...))
}

func (s *Status) failed(err error) bool {
	if err != nil {
		s.problem("%v", err)
	}
	return err != nil
}

func (s *Status) addSpool(sp store.OpenSpool) {
	backlog, err := sp.Backlog()
	s.failed(err)
	s.failed(sp.Err)
	status := SpoolStatus{
		Path: string(sp.Spool), FlusherRunning: sp.FlusherRunning(), Readers: []ReaderStatus{},
		OverflowFiles: backlog.OverflowFiles, OverflowBytes: backlog.OverflowBytes, SetAside: append([]string{}, backlog.SetAside...),
	}
	if sp.Ring != nil {
		s.addRing(sp, &status)
	}
	for _, failure := range slices.Compact(slices.Sorted(maps.Values(sp.Failures()))) {
		if sp.Err == nil || failure != sp.Err.Error() {
			s.problem("the flusher's last attempt failed: %s", failure)
		}
	}
	for _, cause := range slices.Sorted(maps.Keys(backlog.Dropped)) {
		status.Dropped += backlog.Dropped[cause]
		s.problem("the hook dropped %s (%s); delete %s to clear this", plain.Count(backlog.Dropped[cause], "event"), cause, sp.DroppedDir())
	}
	if backlog.OverflowFiles > 0 && !status.FlusherRunning {
		s.note(`%s in %s, safe but not yet in the log; run "reel flush --once"`, plain.Count(backlog.OverflowFiles, "overflow file"), sp.Spool)
	}
	if status.Uncaptured = backlog.Uncaptured; backlog.Uncaptured > 0 {
		s.problem(`the hook did not finish %s; run "reel import" on each, or delete its note in %s. One is %s`,
			plain.Count(backlog.Uncaptured, "transcript"), sp.UncapturedDir(), backlog.UncapturedCause)
	}
	if sp.Foreign != nil {
		s.note("what was flushed is not in this home: %v", sp.Foreign)
	}
	for _, path := range backlog.SetAside {
		switch name := filepath.Base(path); {
		case strings.HasPrefix(name, "ring.torn-"):
			s.note("set aside after a power cut, and never synced: %s", path)
		case strings.HasPrefix(name, spool.RecoveredPrefix):
			s.note(`kept by "reel recover", and safe to delete: %s`, path)
		default:
			s.problem("set aside, and may hold frames that are in no log: %s", path)
		}
	}
	s.Spools = append(s.Spools, status)
}

func (s *Status) addRing(sp store.OpenSpool, status *SpoolStatus) {
	cursors, err := cursor.List(sp.Ring)
	s.failed(err)
	stats, err := sp.Ring.Stats()
	if s.failed(err) {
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
	if s.uploads && !has(spool.UploadCursor) {
		if cursors = append(cursors, cursor.Info{Name: spool.UploadCursor}); status.FlusherRunning && stats.First > 1 {
			s.problem("the flusher of %s is not uploading; restart it with these settings", sp.Spool)
		}
	}
	for _, c := range cursors {
		s.failed(c.Err)
		status.Readers = append(status.Readers, ReaderStatus{Name: c.Name, Seq: c.Seq, Lag: stats.Last - min(c.Seq, stats.Last)})
	}
}

func (s *Status) addLog(log store.Log) {
	released, err := log.Released()
	s.failed(err)
	contents, err := log.Archive.Contents()
	if s.failed(err) {
		return
	}
	contents.Missing += released - min(released, max(contents.Last, log.First-1))
	status := LogStatus{
		ID: log.ID, Spool: log.Spool, ForkedFrom: log.ForkedFrom, FirstSeq: log.First, ArchivedSeq: max(contents.Last, log.First-1),
		Segments: contents.Segments, SizeBytes: contents.SizeBytes, Lost: contents.Summary.Lost + int64(contents.Missing),
	}
	if status.Pulled = log.Pulled; log.Pulled && contents.Missing > 0 {
		status.Lost -= int64(contents.Missing)
		s.note(`log %s lacks %s that "reel pull" has not fetched`, log.ID, plain.Count(contents.Missing, "frame"))
	}
	if status.Lost > 0 {
		s.problem(`log %s has lost %s; "reel verify" and "reel replay --scope reel" say which`, log.ID, plain.Count(status.Lost, "frame"))
	}
	if log.ForkedFrom != "" && !log.Pulled {
		s.note("log %s forked from %s at frame %d, where its ring and that archive disagreed", log.ID, log.ForkedFrom, log.First)
	}
	bodies, err := log.Bodies.List()
	if !s.failed(err) && len(bodies) > 0 && log.Ring == nil && log.ID == log.Record.Ring {
		s.note("set aside, since its ring is gone: %s in %s", plain.Count(len(bodies), "large frame"), log.Bodies)
	}
	s.Logs = append(s.Logs, status)
}
