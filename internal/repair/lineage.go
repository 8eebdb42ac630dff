package repair

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/internal/agent"
	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/record/importer"
	"github.com/reel/reel/ring/durable"
)

// maxHeaderBytes bounds the first record of a file, which holds the agent's instructions.
const maxHeaderBytes = 16 << 20

// neighbours are the files that can point to each other, by their ids. One that is being compressed is there twice.
type neighbours struct {
	paths map[string][]string
	// err says which folders could not be listed.
	err error
}

// neighboursOf returns the files among which an agent would look for the base of the one at path.
func (f *Finder) neighboursOf(path string) *neighbours {
	folders, isTree := foldersAround(path)
	if known := f.neighbours[folders[0]]; known != nil {
		return known
	}
	n := &neighbours{paths: map[string][]string{}}
	for _, folder := range folders {
		n.add(folder, isTree)
	}
	if f.neighbours == nil {
		f.neighbours = map[string]*neighbours{}
	}
	f.neighbours[folders[0]] = n
	return n
}

func (n *neighbours) add(folder string, isTree bool) {
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error { // errors are kept
		switch id := agent.Classify(path).ID; {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			n.err = errors.Join(n.err, err)
		case entry.IsDir() && path != folder && !isTree:
			return fs.SkipDir
		case id != "" && !entry.IsDir():
			n.paths[id] = append(n.paths[id], path)
		}
		return nil
	})
}

// foldersAround returns an agent's folders of transcripts if path lies in one, or else only the file's own, which is no tree.
func foldersAround(path string) (folders []string, isTree bool) {
	for _, a := range agent.All() {
		if _, links := a.Dialect.(transcript.Linker); !links {
			continue
		}
		dirs := []string{filepath.Dir(agent.RootOf(path))} // a copy of the agent's folder
		if dir, err := a.Dir(); err == nil {
			dirs = slices.Insert(dirs, 0, dir)
		}
		for _, dir := range dirs {
			folders = a.Transcripts(dir)
			for i := range folders {
				folders[i] = config.Resolve(folders[i])
			}
			if slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(path, folder+string(filepath.Separator)) }) {
				return folders, true
			}
		}
	}
	return []string{filepath.Dir(path)}, false
}

// OpenContent opens a transcript, which may be compressed.
func OpenContent(path string) (content io.ReaderAt, closeFile func(), err error) {
	file, _, err := durable.OpenRegular(path, os.O_RDONLY)
	if err != nil {
		return nil, nil, err
	}
	if !Compressed(path) {
		return file, func() { file.Close() }, nil
	}
	content, free := importer.Decompressed(file)
	return content, func() {
		free()
		file.Close()
	}, nil
}

func whole(content io.ReaderAt) io.Reader { return io.NewSectionReader(content, 0, math.MaxInt64) }

// firstLine passes over blank lines.
func firstLine(content io.ReaderAt) ([]byte, error) {
	lines := bufio.NewReader(io.NewSectionReader(content, 0, maxHeaderBytes))
	for {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return line, nil
		}
		if err != nil || len(bytes.TrimSpace(line)) > 0 {
			return line, err
		}
	}
}

// checkBases follows a file's bases back, and returns the fault of the first that its agent could not use.
func (f *Finder) checkBases(s *Subject) ([]transcript.Fault, error) {
	header, err := firstLine(s.content)
	if err != nil {
		return nil, err
	}
	_, session := transcript.Identify(header)
	seen := map[string]bool{agent.Classify(s.path).ID: true}
	for lineage := transcript.LineageOf(header); lineage.Base != ""; {
		base := lineage.Base
		problem := "which leads back to this one"
		if !seen[base] {
			lineage, problem, err = f.neighboursOf(s.path).follow(lineage)
		}
		if err != nil {
			return nil, err
		}
		if problem != "" {
			cause := fmt.Sprintf("the earlier history is in the file with the id %s, %s", base, problem)
			remedy := fmt.Sprintf(`"reel restore %s --resume" puts back all that it needs. Add --replace for a file that is there but differs.`, session)
			return []transcript.Fault{transcript.BaseFault(cause, remedy)}, nil
		}
		seen[base] = true
	}
	return nil, nil
}

// follow returns the lineage of a base, or says what is wrong with that file.
func (n *neighbours) follow(to transcript.Lineage) (next transcript.Lineage, problem string, err error) {
	paths := n.paths[to.Base]
	if len(paths) == 0 {
		return next, "which is missing", n.err
	}
	content, closeFile, err := OpenContent(paths[0])
	if err != nil {
		return next, "", err
	}
	defer closeFile()
	header, err := firstLine(content)
	if err != nil {
		return next, "", fmt.Errorf("%s: %w", paths[0], err)
	}
	var last [1]byte
	read, _ := content.ReadAt(last[:], max(to.BaseBytes-1, 0))
	switch {
	case read == 0:
		problem = fmt.Sprintf("which is shorter than the %d bytes that are needed: %s", to.BaseBytes, paths[0])
	case !transcript.IsHeader(header):
		problem = "whose header is damaged: " + paths[0]
	case to.BaseBytes > 0 && last[0] != '\n':
		problem = fmt.Sprintf("which has changed, so that no line ends at byte %d: %s", to.BaseBytes, paths[0])
	}
	return transcript.LineageOf(header), problem, nil
}

// dependentsOnDisk returns the files beside the one at path whose base it is.
func (f *Finder) dependentsOnDisk(path, id string) (dependents []Neighbour, err error) {
	n := f.neighboursOf(path)
	for _, paths := range n.paths {
		for _, other := range paths {
			lineage, err := f.lineageAt(other)
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return nil, fmt.Errorf("%s: %w", other, err)
			}
			if lineage.Base == id {
				dependents = append(dependents, Neighbour{other, lineage})
			}
		}
	}
	return dependents, n.err
}

func (f *Finder) lineageAt(path string) (transcript.Lineage, error) {
	if lineage, known := f.lineages[path]; known {
		return lineage, nil
	}
	content, closeFile, err := OpenContent(path)
	if err != nil {
		return transcript.Lineage{}, err
	}
	defer closeFile()
	header, err := firstLine(content)
	if err != nil {
		return transcript.Lineage{}, err
	}
	if f.lineages == nil {
		f.lineages = map[string]transcript.Lineage{}
	}
	f.lineages[path] = transcript.LineageOf(header)
	return f.lineages[path], nil
}

// dependentsOf returns the lineages that point into a file, from the disk and from the record, since a deleted fork can be restored.
func (f *Finder) dependentsOf(s *Subject) (lineages []transcript.Lineage, err error) {
	id := agent.Classify(s.path).ID
	if id == "" {
		return nil, nil
	}
	onDisk, err := f.dependentsOnDisk(s.path, id)
	if err != nil {
		return nil, fmt.Errorf("nothing was changed, since it is not known which files continue this one: %w", err)
	}
	for _, d := range onDisk {
		lineages = append(lineages, d.Lineage)
	}
	for _, log := range f.View.Logs {
		for e, err := range log.Events(archive.Filter{}) {
			if archive.IsLost(err) { // what is lost cannot be restored
				continue
			}
			if err != nil {
				return nil, err
			}
			location, isTranscript := transcript.LocationOf(&e)
			if !isTranscript || location.Start.Offset > 0 {
				continue
			}
			if lineage := transcript.LineageOf(e.Payload); lineage.Base == id {
				lineages = append(lineages, lineage)
			}
		}
	}
	return lineages, nil
}

// withoutAnsweredLater removes the faults of calls whose results are in a file that continues this one from its end.
func (f *Finder) withoutAnsweredLater(s *Subject, faults []transcript.Fault) []transcript.Fault {
	id := agent.Classify(s.path).ID
	if id == "" || !slices.ContainsFunc(faults, transcript.Fault.IsUnanswered) {
		return faults
	}
	dependents, _ := f.dependentsOnDisk(s.path, id) // without them, a warning stays
	for _, d := range dependents {
		if beyond, _ := s.content.ReadAt(make([]byte, 1), d.BaseBytes); beyond > 0 {
			continue
		}
		joined, err := checkJoined(s.content, d.Path)
		faults = slices.DeleteFunc(faults, func(fault transcript.Fault) bool {
			isSame := func(other transcript.Fault) bool { return other.Line == fault.Line && other.Cause == fault.Cause }
			return err == nil && fault.IsUnanswered() && !slices.ContainsFunc(joined, isSame)
		})
	}
	return faults
}

func checkJoined(base io.ReaderAt, tailPath string) ([]transcript.Fault, error) {
	tail, closeFile, err := OpenContent(tailPath)
	if err != nil {
		return nil, err
	}
	defer closeFile()
	return transcript.Check(io.MultiReader(whole(base), whole(tail)))
}

// CheckBases returns the fault of the first base that the agent could not use, for the transcript at path as it lies on disk.
func CheckBases(path string) ([]transcript.Fault, error) {
	content, closeFile, err := OpenContent(path)
	if err != nil {
		return nil, err
	}
	defer closeFile()
	return new(Finder).checkBases(&Subject{path: config.Resolve(path), content: content})
}

// LineageAt returns that of the transcript at path, or none if it cannot be read.
func LineageAt(path string) transcript.Lineage {
	lineage, _ := new(Finder).lineageAt(path)
	return lineage
}

// Neighbour is a transcript on disk that others can point to.
type Neighbour struct {
	Path string
	transcript.Lineage
}

// Neighbours returns those among which an agent would look for the base of a transcript at path. It leaves out any that cannot be read.
func Neighbours(path string) (found []Neighbour) {
	var f Finder
	for _, paths := range f.neighboursOf(config.Resolve(path)).paths {
		for _, other := range paths {
			if lineage, err := f.lineageAt(other); err == nil {
				found = append(found, Neighbour{other, lineage})
			}
		}
	}
	slices.SortFunc(found, func(a, b Neighbour) int { return strings.Compare(a.Path, b.Path) })
	return found
}
