package main

import (
	"bytes"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
)

const errNoCorpus = missingError("the corpus in REEL_TESTDATA")

// filesUnder lists the files that are not empty, and their size in all.
func filesUnder(dirs ...string) (paths []string, totalBytes int64, err error) {
	for i := 0; i < len(dirs) && err == nil; i++ {
		err = filepath.Walk(dirs[i], func(path string, info fs.FileInfo, err error) error {
			if err == nil && info.Mode().IsRegular() && info.Size() > 0 {
				paths, totalBytes = append(paths, path), totalBytes+info.Size()
			}
			return err
		})
	}
	return paths, totalBytes, err
}

// corpusFiles are those of every agent.
func (h *harness) corpusFiles() ([]string, error) {
	if _, err := os.Stat(h.corpus); err != nil {
		return nil, errNoCorpus
	}
	paths, _, err := filesUnder(filepath.Join(h.corpus, "claude"), filepath.Join(h.corpus, "codex"), filepath.Join(h.corpus, "gemini"))
	return paths, err
}

// concatenate ends each file that has text with a newline.
func concatenate(paths []string) (all []byte, err error) {
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		all = append(all, text...)
		if len(text) > 0 && text[len(text)-1] != '\n' {
			all = append(all, '\n')
		}
	}
	return all, nil
}

// corpusLines draws lines at random until they make up totalBytes, the same ones in every run.
func (h *harness) corpusLines(totalBytes int) (drawn [][]byte, err error) {
	paths, err := h.corpusFiles()
	if err != nil {
		return nil, err
	}
	text, err := concatenate(paths)
	lines, random := slices.Collect(bytes.Lines(text)), rand.New(rand.NewPCG(1, 1))
	for _, i := range random.Perm(len(lines)) {
		if len(lines[i]) <= totalBytes {
			drawn, totalBytes = append(drawn, lines[i]), totalBytes-len(lines[i])
		}
	}
	return drawn, err
}
