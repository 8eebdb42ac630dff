package main

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/reel/reel/bench/report"
)

// packing is the corpus as Reel is given it, in files, and as zstd is, in one.
type packing struct {
	*harness
	files         []string
	text          []byte
	home          home
	zstd          string
	noZstd        error
	plain, packed string
}

func (h *harness) newPacking() (p packing, err error) {
	p = packing{harness: h, home: h.home("home"), plain: filepath.Join(h.dir, "corpus"), packed: filepath.Join(h.dir, "corpus.zst")}
	p.zstd, p.noZstd = h.find("zstd")
	p.files, err = h.corpusFiles()
	if err != nil {
		return p, err
	}
	p.text, err = concatenate(p.files)
	return p, errors.Join(err, os.WriteFile(p.plain, p.text, 0o600))
}

func (p packing) importAnew() (time.Duration, error) { return p.importBy(timeRun) }

// timer runs a process, and returns one of its times.
type timer func(*exec.Cmd) (time.Duration, error)

func (p packing) importBy(run timer) (time.Duration, error) {
	if err := errors.Join(os.RemoveAll(p.home.path), settle(p.dir)); err != nil {
		return 0, err
	}
	return run(p.home.reel(append([]string{"import"}, p.files...)...))
}

func (p packing) buildLakeBy(run timer) (time.Duration, error) {
	if _, err := p.importAnew(); err != nil {
		return 0, err
	}
	return run(p.home.reel("flush", "--once", "--only", "lake"))
}

// evenlyShared is what the same work would take if every core were busy throughout.
func evenlyShared(work func(timer) (time.Duration, error)) timed {
	return timed{name: "Reel's processor time, over the cores", reference: true, turn: func() (time.Duration, error) {
		return work(func(cmd *exec.Cmd) (time.Duration, error) {
			spent, err := spend(cmd)
			return spent / time.Duration(runtime.NumCPU()), err
		})
	}}
}

// floor times a job of the program bench/floor, in a new folder.
func (p packing) floor(job string, inputs ...string) (time.Duration, error) {
	dir := filepath.Join(p.dir, "floor")
	if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o700), settle(p.dir)); err != nil {
		return 0, err
	}
	return timeRun(p.home.program("bench/floor", append([]string{job, dir}, inputs...)...))
}

func (p packing) importFloor(name, job string) timed {
	return timed{name: name, reference: true, turn: func() (time.Duration, error) { return p.floor(job, p.files...) }}
}

// lakeFloor times a job on the store of a new import.
func (p packing) lakeFloor(name, job string) timed {
	return timed{name: name, reference: true, turn: func() (time.Duration, error) {
		if _, err := p.importAnew(); err != nil {
			return 0, err
		}
		return p.floor(job, filepath.Join(p.home.path, "store"))
	}}
}

func (p packing) compressAnew() (time.Duration, error) {
	if err := errors.Join(os.RemoveAll(p.packed), settle(p.dir)); err != nil {
		return 0, err
	}
	began := time.Now()
	output, err := os.Create(p.packed)
	if err != nil {
		return 0, err
	}
	defer output.Close()
	cmd := p.command(p.zstd, "-3", "--quiet", "--stdout", p.plain)
	cmd.Stdout = output
	err = errors.Join(cmd.Run(), output.Sync())
	return time.Since(began), err
}

func (p packing) replay() *exec.Cmd { return p.home.reel("replay", "--raw") }

func (p packing) decompress() *exec.Cmd {
	return p.command(p.zstd, "-d", "--quiet", "--stdout", p.packed)
}

// contenders both have to give back every line of the corpus, in whatever order they took the files.
func (p packing) contenders(reel, zstd timed) []timed {
	sorted := func(text []byte) []byte { return slices.Concat(slices.SortedFunc(bytes.Lines(text), bytes.Compare)...) }
	printsCorpus := func(cmd *exec.Cmd) error {
		got, err := cmd.Output()
		return same(sorted(got), sorted(p.text), err)
	}
	reel.name, reel.check = "Reel", func() error { return printsCorpus(p.replay()) }
	zstd.missing, zstd.check = p.noZstd, func() error { return printsCorpus(p.decompress()) }
	return []timed{reel, zstd}
}

func importCorpus(h *harness) ([]report.Row, error) {
	p, err := h.newPacking()
	if err != nil {
		return nil, err
	}
	zstd, size := timed{name: "zstd -3 and a sync", turn: p.compressAnew}, report.Bytes.Format(float64(len(p.text)))
	durable := p.importFloor("only the formats, syncs and checkpoints", "durable")
	formats := p.importFloor("only what the formats ask", "import")
	times, err := h.timeRow("import the corpus, "+size+", into a new home", pick(h, plan{warmUp: 1, rounds: 15}, plan{rounds: 1}),
		append(p.contenders(timed{turn: p.importAnew}, zstd), evenlyShared(p.importBy), durable, formats)...)
	if err != nil {
		return nil, err
	}
	times.Within(zstd.name, 1.5)
	_, archiveBytes, err := filesUnder(filepath.Join(p.home.path, "store", "archive"))
	sizes := report.Row{
		Name: "size", Work: "its archive, before it is repacked", Unit: report.Bytes,
		Series: []report.Series{report.Of("Reel", float64(archiveBytes))},
	}
	if info, err := os.Stat(p.packed); err == nil {
		sizes.Series = append(sizes.Series, report.Of("zstd -3", float64(info.Size())))
	}
	sizes.AtLeast("the corpus / the archive", float64(len(p.text))/float64(archiveBytes), 4.5)
	return []report.Row{times, sizes}, err
}

// buildLake times the lake alone, each time after a new import.
func buildLake(h *harness) ([]report.Row, error) {
	p, err := h.newPacking()
	if err != nil {
		return nil, err
	}
	imported := timed{name: "reel import", reference: true, turn: p.importAnew}
	lake := timed{name: "Reel", turn: func() (time.Duration, error) { return p.buildLakeBy(timeRun) }}
	oneSnapshot := p.lakeFloor("one snapshot, with no memory limit", "snapshot")
	noTables := p.lakeFloor("only parsing and compressing", "pages")
	rounds := pick(h, plan{warmUp: 1, rounds: 11}, plan{rounds: 1})
	row, err := h.timeRow("build the lake of the corpus, before it is repacked", rounds,
		lake, imported, evenlyShared(p.buildLakeBy), oneSnapshot, noTables)
	row.Within(imported.name, 1.5)
	return []report.Row{row}, err
}

func replayCorpus(h *harness) ([]report.Row, error) {
	p, err := h.newPacking()
	if err == nil {
		_, err = p.importAnew()
	}
	if err == nil && p.noZstd == nil {
		_, err = p.compressAnew()
	}
	if err != nil {
		return nil, err
	}
	reel := timed{turn: func() (time.Duration, error) { return timeRun(p.replay()) }}
	zstd := timed{name: "zstd -d", turn: func() (time.Duration, error) { return timeRun(p.decompress()) }}
	row, err := h.timeRow("replay the corpus to /dev/null", plan{warmUp: 1, rounds: pick(h, 21, 1)}, p.contenders(reel, zstd)...)
	row.Within(zstd.name, 2)
	return []report.Row{row}, err
}
