package doctor

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reel/reel/cursor"
	"github.com/reel/reel/flush/upload"
	"github.com/reel/reel/internal/bucket"
	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/index"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/internal/store"
	"github.com/reel/reel/internal/term"
)

const (
	// stallPatience is how long a flusher gets to answer. One that works takes a millisecond.
	stallPatience = 5 * time.Second

	flushRemedy = `run "reel flush --once"`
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
	// LastHook is when a hook last recorded an event, or null.
	LastHook *time.Time `json:"last_hook"`
	Disk     Disk       `json:"disk"`
	// LogFile has the flushers' warnings. It is empty if there have been none.
	LogFile string `json:"log_file"`
	// AcceptedLoss is true if the loss of any frames has been accepted.
	AcceptedLoss bool `json:"accepted_loss"`
	// ExclusionNotes are those of the Notes that are about record.exclude.
	ExclusionNotes []string `json:"-"`

	// bucket is empty if none is set.
	bucket            bucket.State
	uploadInVariables bool
	readOnly          bool
}

// AddFindings counts as problems what the detectors last found, and the sessions that need repair.
func (s *Status) AddFindings(st store.Store) {
	for _, note := range index.Notes(st) {
		s.NeedRepair = append(s.NeedRepair, note.Session)
		s.problem(`session %s needs repair: %s; run "reel repair" on %s, or delete %s to clear this`, note.Session, note.Problem, note.Path, note.File)
	}
	for _, f := range Saved(st) {
		s.problem("%v (as of %s)", f, term.Time(LastRun(st)))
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

// Look gathers the status from headers and indexes.
func Look(h config.Home, settings config.Settings, view *store.View) *Status {
	st := store.Store(h.Store())
	s := &Status{Home: string(h), Spools: []SpoolStatus{}, Logs: []LogStatus{}, NeedRepair: []string{}, Problems: []string{}, Notes: []string{}}
	s.readOnly = view.Spools[0].ReadOnly
	if settings.Upload.URL != "" {
		s.bucket = bucket.StateOf(st, settings.Upload)
		s.uploadInVariables = os.Getenv("REEL_UPLOAD_URL") != ""
	}
	if _, err := os.Stat(st.LogPath()); err == nil {
		s.LogFile = st.LogPath()
	}
	s.addSettings(h, settings, view)
	for i, sp := range view.Spools {
		s.addSpool(st, sp)
		if i > 0 && sp.Foreign != nil {
			s.problem("a spool in the settings is not being archived: %v", sp.Foreign)
		}
	}
	ringBytes := settings.Ring.Size.Bytes
	if r := s.Spools[0].Ring; r != nil && (r.SizeBytes < ringBytes || r.SizeBytes >= ringBytes+4096) {
		s.note("the ring keeps the size it was made with, not the %s in the settings; docs/reference/settings.md says how to change it", term.Size(ringBytes))
	}
	for _, log := range view.Logs {
		s.addLog(st, view, log)
	}
	s.addSources(h, settings, view)
	s.addDisk(h)
	if s.bucket != "" && s.bucket.Unconditional() {
		s.note("%s: %v; Reel looks before each upload", settings.Upload.URL, upload.ErrUnconditional)
	}
	return s
}

func (s *Status) problem(format string, arguments ...any) {
	if text := fmt.Sprintf(format, arguments...); !slices.Contains(s.Problems, text) {
		s.Problems = append(s.Problems, text)
	}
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

func (s *Status) addSpool(st store.Store, sp store.OpenSpool) {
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
	s.failed(sp.CheckStall(sp.Ring, stallPatience))
	if _, err := sp.InUse(); err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.problem("%v; correct flush.spools", err)
	}
	for _, failure := range slices.Compact(slices.Sorted(maps.Values(sp.Failures()))) {
		if sp.Err == nil || failure != sp.Err.Error() {
			s.problem("the flusher's last attempt failed: %s; once that is put right, %s", failure, flushRemedy)
		}
	}
	for _, cause := range slices.Sorted(maps.Keys(backlog.Dropped)) {
		status.Dropped += backlog.Dropped[cause]
		s.problem("the hook dropped %s (%s); once the cause is gone, %s", term.Count(backlog.Dropped[cause], "event"), cause, acceptRemedy)
	}
	if backlog.OverflowFiles > 0 && !status.FlusherRunning {
		s.note(`%s in %s, safe but not yet in the log; run "reel flush --once"`, term.Count(backlog.OverflowFiles, "overflow file"), sp.Spool)
	}
	status.Uncaptured = backlog.Uncaptured
	if backlog.Uncaptured > 0 {
		s.problem(`the hook did not finish %s; one is %s; run "reel doctor --fix", or if the file is gone, %s`,
			term.Count(backlog.Uncaptured, "transcript"), backlog.UncapturedCause, acceptRemedy)
	}
	accepted, err := st.AcceptedFiles()
	s.failed(err)
	for _, path := range backlog.SetAside {
		switch name := filepath.Base(path); {
		case strings.HasPrefix(name, "ring.torn-"):
			s.note("set aside after a power cut, and never synced: %s", path)
		case strings.HasPrefix(name, spool.RecoveredPrefix):
			s.note(`kept by "reel recover", and safe to delete: %s`, path)
		case slices.Contains(accepted, path):
			s.note("set aside, and its loss accepted: %s", path)
		default:
			s.problem("set aside, and may hold frames that are in no log: %s; %s", path, acceptRemedy)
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
	if s.bucket != "" && !has(spool.UploadCursor) {
		cursors = append(cursors, cursor.Info{Name: spool.UploadCursor})
		if s.uploadInVariables && sp.HasResident() && stats.First > 1 {
			s.problem("the flusher of %s is not uploading, since it does not have this shell's variables; put them under [upload] in config.toml", sp.Spool)
		}
	}
	for _, c := range cursors {
		if c.Err != nil {
			s.problem("%v; %s", c.Err, flushRemedy)
		}
		status.Readers = append(status.Readers, ReaderStatus{Name: c.Name, Seq: c.Seq, Lag: stats.Last - min(c.Seq, stats.Last)})
	}
}
