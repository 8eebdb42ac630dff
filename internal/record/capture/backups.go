package capture

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/internal/record/exclude"
	"github.com/reel/reel/ring"
)

// Backups are recorded only after their session's main transcript, and by its leave. So they
// share its exclusion, and never make a session of their own. The transcript names each one,
// with the file that it is a copy of: reading what is new in it finds the new backups, however many old ones there are.

const (
	// MaxBackupBytes is the size of the largest backup that is recorded.
	MaxBackupBytes = 32 << 20

	// maxNamingBytes is the longest line that is searched for backups.
	maxNamingBytes = 4 << 20
	// namingDelay is how long a backup may wait for the transcript to name it.
	namingDelay = time.Minute
	// maxLatest keeps the progress well within maxCheckpointBytes.
	maxLatest = 10_000
)

// Search is how hard to look for backups.
type Search int

const (
	// NewlyNamed takes those that the transcript has named since the last capture.
	NewlyNamed Search = iota
	// FolderIfChanged also lists the folder, unless it is as it was when all of it had been recorded.
	FolderIfChanged
	// WholeFolder lists the folder in any case.
	WholeFolder
)

// BackupRequest names the backups of one session.
type BackupRequest struct {
	// Main is the session's main transcript, which the caller has found not to be excluded, and has captured.
	Main Request
	// Dir is the folder of backups, with no link in it.
	Dir string
	// Excluded keeps out the copies of files in excluded folders.
	Excluded *exclude.Matcher
	Search   Search
}

// BackupResult says what a capture of backups recorded, and how many it left out.
type BackupResult struct {
	Result
	Changed int
	// Excluded and TooLarge count those in the folder, so they are 0 unless it was listed.
	Excluded, TooLarge int
}

// backupProgress is how far a session's backups have been captured. Like a checkpoint, it only saves work.
type backupProgress struct {
	// Source is the folder, and the generation of the transcript. The rest holds for no other.
	Source  string       `json:"source"`
	Receipt ring.Receipt `json:"receipt"`
	// Offset is where the transcript's next line starts, and Project the first folder before that.
	Offset  int64  `json:"offset"`
	Project string `json:"project"`
	// Latest has a key of the last backup that was dealt with, by a key of its original. Each turn names all of these again.
	Latest map[string]string `json:"latest"`
	// Listed is the folder's stamp when nothing in it was left to record.
	Listed stamp `json:"listed"`
}

// backupRun is one capture of one session's backups.
type backupRun struct {
	*Capturer
	BackupRequest
	main     checkpoint
	progress backupProgress
	result   BackupResult
	// failures are those of single backups, which do not stop the others.
	failures error
}

// Backups records what is new among a session's backups. If it cannot finish, the note is
// of the main transcript, since the agent may prune a backup at any time.
func (c *Capturer) Backups(request BackupRequest) (BackupResult, error) {
	r := backupRun{Capturer: c, BackupRequest: request}
	err := errors.Join(r.capture(), r.failures)
	if err != nil && c.Silent && !errors.Is(err, fs.ErrNotExist) {
		err = errors.Join(err, c.Writer.Spool.NoteUncaptured(request.Main.Path, err))
	}
	return r.result, err
}

func (r *backupRun) capture() error {
	// On a full disk the ring is kept for transcripts, and the backups wait.
	isReady, err := r.loadMain()
	if !isReady {
		return unlessDiskIsFull(err)
	}
	file, err := r.lockCheckpoint(keyOf(r.Main.Path)+backupsSuffix, r.Deadline)
	if err != nil {
		return unlessDiskIsFull(err)
	}
	defer file.Close()
	r.loadProgress(file)
	before := r.progress
	err = r.captureNewlyNamed()
	if err == nil && r.Search != NewlyNamed {
		err = r.captureListed()
	}
	hasMoved := r.progress.Offset != before.Offset || r.progress.Listed != before.Listed || errors.Is(err, os.ErrDeadlineExceeded)
	if !hasMoved || errors.Is(err, ErrSpool) || r.failures != nil {
		return err
	}
	return errors.Join(err, r.saveProgress(file))
}

// loadMain reports whether the main transcript is recorded, as that of the folder's session.
func (r *backupRun) loadMain() (bool, error) {
	file, err := r.lockCheckpoint(keyOf(r.Main.Path), r.Deadline)
	if err != nil {
		return false, err
	}
	defer file.Close()
	r.main = file.load()
	_, makesBackups := transcript.Lookup(r.main.Label.Agent).(transcript.BackupLister)
	return makesBackups && r.main.Label.Session == filepath.Base(r.Dir) && r.main.LeftOut == leftOut{}, nil
}

func (r *backupRun) loadProgress(file checkpointFile) {
	source := fmt.Sprint(r.Dir, " ", r.main.Lineage, " ", r.main.Generation)
	isLoaded := file.read(&r.progress)
	if !isLoaded || r.progress.Source != source || r.progress.Latest == nil || !r.honors(r.progress.Receipt) {
		r.progress = backupProgress{Source: source, Latest: map[string]string{}}
	}
}

// honors leaves a receipt for a later capture to check, if there is no ring to ask.
func (c *Capturer) honors(receipt ring.Receipt) bool {
	return c.Writer.Ring == nil || c.Writer.Ring.Honors(receipt)
}

func (r *backupRun) saveProgress(file checkpointFile) (err error) {
	if r.Writer.Ring != nil {
		r.progress.Receipt, err = r.Writer.Ring.Receipt()
	}
	if err != nil {
		return err
	}
	if len(r.progress.Latest) > maxLatest {
		clear(r.progress.Latest)
	}
	return unlessDiskIsFull(file.write(r.progress))
}

func (r *backupRun) captureNewlyNamed() (err error) {
	r.progress.Offset, err = r.eachNamed(r.progress.Offset, func(named transcript.Backup) error {
		file := keyOf(named.Path)
		version := keyOf(fmt.Sprint(named.Name, " ", named.Time.UnixMicro()))
		if r.progress.Latest[file] == version {
			return nil
		}
		original := r.originalOf(named)
		stat, isThere := r.stat(named.Name)
		if !isThere || stat.SizeBytes > MaxBackupBytes || r.excludes(original) {
			return nil
		}
		err := r.captureOne(named.Name, original)
		if err == nil {
			r.progress.Latest[file] = version
		}
		return err
	})
	return err
}

// captureListed finds what the names alone miss: a backup that came after its name or
// has none, one whose exclusion was lifted, and one whose frames were lost.
func (r *backupRun) captureListed() error {
	var folder unix.Stat_t
	if unix.Lstat(r.Dir, &folder) != nil || r.Search == FolderIfChanged && stampOf(&folder) == r.progress.Listed {
		return nil
	}
	isComplete := time.Since(time.Unix(0, stampOf(&folder).Changed)) > stampGrain
	waiting, err := r.listUnrecorded()
	if err != nil {
		return err
	}
	originals, err := r.originalsOf(waiting)
	if err != nil {
		return err
	}
	for _, name := range waiting {
		switch original := originals[name]; {
		case original == "" && r.isRecent(name):
			isComplete = false
		case r.excludes(original):
			r.result.Excluded++
		default:
			err = r.captureOne(name, original)
		}
		if err != nil {
			return err
		}
	}
	if isComplete && r.result.Excluded+r.result.TooLarge == 0 {
		r.progress.Listed = stampOf(&folder)
	}
	return nil
}

// listUnrecorded returns the names, in order, of the backups that are not recorded as they now are.
func (r *backupRun) listUnrecorded() (names []string, err error) {
	entries, err := os.ReadDir(r.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		stat, isThere := r.stat(entry.Name())
		switch {
		case expired(r.Deadline):
			return nil, os.ErrDeadlineExceeded
		case !isThere:
		case stat.SizeBytes > MaxBackupBytes:
			r.result.TooLarge++
		case !r.isRecorded(entry.Name(), stat):
			names = append(names, entry.Name())
		}
	}
	return names, nil
}

func (r *backupRun) isRecorded(name string, now stamp) bool {
	f, err := r.openCached(keyOf(filepath.Join(r.Dir, name)), os.O_RDONLY)
	if err != nil {
		return false
	}
	defer f.Close()
	state := checkpointFile{f}.load()
	return state.Finished && state.Stamp == now && state.Outlives == r.main.Outlives && r.honors(state.Receipt)
}

// originalsOf searches the whole transcript for the sorted names.
func (r *backupRun) originalsOf(names []string) (map[string]string, error) {
	if len(names) == 0 {
		return nil, nil
	}
	originals := map[string]string{}
	_, err := r.eachNamed(0, func(named transcript.Backup) error {
		if _, wanted := slices.BinarySearch(names, named.Name); wanted {
			originals[named.Name] = r.originalOf(named)
		}
		return nil
	})
	return originals, err
}

// eachNamed visits the backups that the recorded lines of the transcript name, from an offset on. It returns where to go on from.
func (r *backupRun) eachNamed(offset int64, visit func(transcript.Backup) error) (int64, error) {
	unreadBytes := r.main.Seen.Offset - offset
	if unreadBytes <= 0 {
		return offset, nil
	}
	file, err := r.Main.open()
	if err != nil {
		return offset, err
	}
	defer file.Close()
	lines := bufio.NewReaderSize(io.NewSectionReader(file, offset, unreadBytes), int(min(unreadBytes+1, maxNamingBytes)))
	dialect := transcript.Lookup(r.main.Label.Agent)
	// A resumed session may name backups before it names the folder that their paths start at.
	var held []transcript.Backup
	for next := offset; !expired(r.Deadline); {
		line, err := lines.ReadSlice('\n')
		if errors.Is(err, io.EOF) {
			return next, visitAll(held, visit)
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) { // no part of a longer line is a record
			return offset, err
		}
		next += int64(len(line))
		if transcript.MayNameBackups(dialect, line) {
			record := transcript.Line{Dialect: dialect, Text: line, Damaged: err != nil}
			held = append(held, record.Backups()...)
		}
		if r.progress.Project == "" {
			r.progress.Project = transcript.FindFolders(line).Current
		}
		if r.progress.Project == "" && len(held) < maxLatest {
			continue
		}
		if err := visitAll(held, visit); err != nil {
			return offset, err
		}
		held = held[:0]
		offset = next
	}
	return offset, os.ErrDeadlineExceeded
}

func visitAll(all []transcript.Backup, visit func(transcript.Backup) error) error {
	for _, named := range all {
		if err := visit(named); err != nil {
			return err
		}
	}
	return nil
}

// originalOf returns the absolute path of the file that was copied, or "" if that is not known, or is too long to be one.
func (r *backupRun) originalOf(named transcript.Backup) string {
	original := cmp.Or(named.RealPath, named.Path)
	if original != "" && !filepath.IsAbs(original) {
		original = filepath.Join(r.progress.Project, original)
	}
	if !filepath.IsAbs(original) || len(original) > unix.PathMax {
		return ""
	}
	return filepath.Clean(original)
}

func (r *backupRun) excludes(original string) bool { return r.Excluded.ExcludesCopyOf(original, false) }

// stat reports false unless the name is a backup's, and the folder has a regular file by it.
func (r *backupRun) stat(name string) (stamp, bool) {
	path := filepath.Join(r.Dir, name)
	var stat unix.Stat_t
	if filepath.Base(name) != name || !transcript.IsBackupPath(path) || unix.Lstat(path, &stat) != nil {
		return stamp{}, false
	}
	return stampOf(&stat), stat.Mode&unix.S_IFMT == unix.S_IFREG
}

func (r *backupRun) isRecent(name string) bool {
	stat, _ := r.stat(name)
	return time.Since(time.Unix(0, stat.Modified)) < namingDelay
}

// captureOne returns only an error that would stop the next backup too.
func (r *backupRun) captureOne(name, original string) error {
	result, err := r.file(Request{
		Path:     filepath.Join(r.Dir, name),
		Root:     filepath.Dir(r.Dir),
		Agent:    r.main.Label.Agent,
		main:     r.Main.Path,
		original: original,
	})
	r.result.Session = cmp.Or(r.result.Session, result.Session)
	r.result.Frames += result.Frames
	r.result.Bytes += result.Bytes
	if result.Frames > 0 {
		r.result.Changed++
	}
	switch {
	case errors.Is(err, fs.ErrNotExist): // the agent has pruned it
		return nil
	case errors.Is(err, fs.ErrPermission):
		r.failures = cmp.Or(r.failures, err)
		return nil
	default:
		return err
	}
}
