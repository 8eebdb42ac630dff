package install

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/record/importer"
	"github.com/reel/reel/internal/term"
)

// agentFolders returns the folders in which the agent keeps transcripts, and any file with their names, on the platform goos.
// That of its sandbox is in use on the platform that has the sandbox, and elsewhere if it was brought from there.
func (r *Installation) agentFolders(goos string) []string {
	folders := r.agent().Transcripts(r.Dir)
	sandbox := r.agent().SandboxTranscripts(r.Dir)
	if sandbox != "" && (goos == r.agent().Sandbox.GOOS || !absent(sandbox) || slices.Contains(r.Folders, sandbox)) {
		folders = append(folders, sandbox)
	}
	if namer, names := r.agent().Dialect.(transcript.Namer); names && r.Project == "" { // it has the names of all projects' sessions
		folders = append(folders, filepath.Join(r.Dir, namer.NamesFile()))
	}
	return folders
}

// OwnFolders returns the agent's folders that hold only transcripts of the install's sessions.
func (r *Installation) OwnFolders() []string {
	folders := r.agentFolders(runtime.GOOS)
	switch {
	case r.Project == "":
		return folders
	case r.agent().ProjectFolder != nil:
		return []string{filepath.Join(folders[0], r.agent().ProjectFolder(config.Resolve(r.Project)))}
	default:
		return nil
	}
}

// History returns the transcripts of the install's sessions, and those in the folders that it follows.
func (r *Installation) History(warn func(error)) []importer.File {
	searched := r.agentFolders(runtime.GOOS)
	files := r.sessionsIn(searched, warn)
	others := slices.DeleteFunc(slices.Clone(r.Folders), func(folder string) bool { return slices.Contains(searched, folder) })
	followed, _ := importer.Find(others, warn)
	files = append(files, followed...)
	slices.SortStableFunc(files, func(a, b importer.File) int { return strings.Compare(a.Path, b.Path) })
	return slices.CompactFunc(files, func(a, b importer.File) bool { return a.Path == b.Path })
}

func (r *Installation) sessionsIn(folders []string, warn func(error)) []importer.File {
	files, _ := importer.Find(folders, warn)
	if r.Project != "" {
		files, _ = importer.Split(files, config.Projects{r.Project}.Exclusions())
	}
	return files
}

// checkSandbox fails if the agent has sessions that no hook can record, in a folder that is not followed.
func (r *Installation) checkSandbox(settings config.Settings) error {
	sandbox := r.agent().SandboxTranscripts(r.Dir)
	if sandbox == "" || r.Project != "" || r.Command.WriterOnly || settings.Transcripts.Folders.Has(sandbox) {
		return nil
	}
	files, _ := importer.Find([]string{sandbox}, func(error) {})
	if r.NoHistory {
		files = slices.DeleteFunc(files, func(f importer.File) bool { return f.Modified.Before(r.Time) })
	}
	_, files = importer.Split(files, settings.Exclusions())
	if len(files) == 0 {
		return nil
	}
	remedy := r.again()
	if r.NoHistory {
		remedy = r.again("--follow", term.ShellQuote(sandbox)) + ", which records all that is there"
	}
	return fmt.Errorf("%s has sessions in %s, from its sandbox, where hooks cannot record; run %s", r.Title(), sandbox, remedy)
}

// CheckLinks returns a problem, with its remedy, for each symbolic link in the followed
// folders that hides transcripts from the flusher. It walks those folders.
func CheckLinks(h config.Home, settings config.Settings) []error {
	installs, _ := Installations(h) // its own caller reports those that are damaged
	folders := settings.Transcripts.Folders
	var problems []error
	for _, folder := range folders {
		_, skipped := importer.Find([]string{folder}, func(err error) {
			if errors.Is(err, importer.ErrSandboxLink) {
				problems = append(problems, err)
			}
		})
		for _, link := range importer.UnfollowedLinks(skipped, folders, settings.Exclusions()) {
			remedy := fmt.Sprintf("add %s to transcripts.folders in %s", link.Target, h.Config())
			owner := slices.IndexFunc(installs, func(r *Installation) bool {
				return slices.Contains(r.Folders, folder) && !r.Command.WriterOnly && !r.leftBehind() && !r.orphaned()
			})
			if owner >= 0 {
				remedy = "run " + installs[owner].again("--follow", term.ShellQuote(link.Target))
			}
			cause := link.Path + " is a link to transcripts, and Reel follows no link that a sandbox could have made"
			problems = append(problems, fmt.Errorf("%s; if it is yours, %s, and otherwise delete it", cause, remedy))
		}
	}
	return problems
}
