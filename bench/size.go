package main

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/reel/reel/bench/report"
)

// storeSizes takes the corpus's Claude Code files as they are, since copies would flatter a long window.
func storeSizes(h *harness) ([]report.Row, error) {
	dir := filepath.Join(h.corpus, "claude")
	if _, err := os.Stat(dir); err != nil {
		return nil, errNoCorpus
	}
	files, filesBytes, err := filesUnder(dir)
	if err != nil {
		return nil, err
	}
	in := h.home("home")
	if err := in.do("import", dir); err != nil {
		return nil, err
	}
	if err := errors.Join(in.do("flush", "--once"), in.do("sessions"), in.do("search", "the"), in.do("verify")); err != nil {
		return nil, err
	}
	_, archiveBytes, archiveErr := filesUnder(filepath.Join(in.path, "store", "archive"))
	_, storeBytes, storeErr := filesUnder(filepath.Join(in.path, "store"))
	usual, usualErr := h.eachCompressed("-3", files)
	best, bestErr := h.eachCompressed(pick(h, "-19", "-4"), files)
	if err := errors.Join(archiveErr, storeErr, usualErr, bestErr); err != nil {
		return nil, err
	}
	best.Reference = true
	archive := report.Row{
		Name: "archive", Work: "the archive of the corpus's Claude Code files, after flush --once", Unit: report.Bytes,
		Series: []report.Series{report.Of("Reel", float64(archiveBytes)), usual, best},
	}
	archive.Within(usual.Name, 0.9)
	plain := report.Reference("the files", float64(filesBytes))
	store := report.Row{
		Name: "store", Work: "the whole store, with the lake and the index", Unit: report.Bytes,
		Series: []report.Series{report.Of("Reel", float64(storeBytes)), plain},
	}
	store.Within(plain.Name, 0.5)
	return []report.Row{archive, store}, nil
}

// eachCompressed adds up what zstd makes of each file by itself.
func (h *harness) eachCompressed(level string, files []string) (report.Series, error) {
	zstd, err := h.find("zstd")
	if err != nil {
		return report.Series{}, err
	}
	output, err := h.command(zstd, append([]string{level, "--quiet", "--stdout"}, files...)...).Output()
	return report.Of("zstd "+level+" of each", float64(len(output))), err
}
