package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reel/reel/bench/report"
)

const (
	// rareWord is in one transcript of the corpus, and so once in each copy. commonWord is in most.
	rareWord   = "neofetch"
	commonWord = "checkpoint"
)

// searches are the rows that Reel shares with ripgrep.
var searches = []struct {
	row, work, word string
	arguments       []string
	bar             float64
}{
	{"rare", "every hit of a rare word", rareWord, []string{"--json"}, 0.33},
	{"common", "the first page of a common word", commonWord, nil, 1},
}

// answerRows measures processor time, over one history that Reel has imported and its peers read as files.
func answerRows(h *harness) (rows []report.Row, err error) {
	files := filepath.Join(h.dir, "CLAUDE_CONFIG_DIR", "projects", "history")
	if err := h.writeHistory(files, pick[int](h, 420e6, corpusBytes)); err != nil {
		return nil, err
	}
	in := h.home("home")
	in.settings = []string{"COLUMNS=100"}
	for _, measure := range []func(home, string) ([]report.Row, error){firstAnswerRows, searchRows, usageRows, indexSizeRows} {
		more, err := measure(in, files)
		if err != nil {
			return nil, err
		}
		rows = append(rows, more...)
	}
	return rows, nil
}

// working takes the processor time of some processes, and requires a text in what the last one prints.
func working(name, want string, commands func() ([]*exec.Cmd, error)) timed {
	return timed{name: name, turn: func() (took time.Duration, err error) {
		all, err := commands()
		var output []byte
		for i := 0; i < len(all) && err == nil; i++ {
			output, _, err = timeOutput(all[i])
			if err == nil {
				took += all[i].ProcessState.UserTime() + all[i].ProcessState.SystemTime()
			}
		}
		if err == nil && !bytes.Contains(bytes.ToLower(output), []byte(want)) {
			err = fmt.Errorf("%q is not in its answer: %.200s", want, output)
		}
		return took, err
	}}
}

func (h home) asking(name, want string, arguments ...string) timed {
	return working(name, want, func() ([]*exec.Cmd, error) { return []*exec.Cmd{h.reel(arguments...)}, nil })
}

// ccusage finds the history through CLAUDE_CONFIG_DIR.
func (h *harness) ccusage() timed {
	node, missing := h.find("node")
	script, err := filepath.Abs(filepath.Join(cmp.Or(os.Getenv("NODE_PATH"), ".tools/node_modules"), "ccusage/src/cli.js"))
	version, versionErr := h.command(node, script, "--version").Output()
	if errors.Join(missing, err, versionErr) != nil {
		return timed{name: "ccusage", missing: missingError("node, and npm's ccusage in NODE_PATH")}
	}
	h.results.Machine.Versions["ccusage"] = strings.TrimSpace(strings.TrimPrefix(string(version), "ccusage"))
	return working("ccusage", "total", func() ([]*exec.Cmd, error) {
		return []*exec.Cmd{h.command(node, script, "daily", "--offline")}, nil
	})
}

// firstAnswerRows leaves the home with its whole index.
func firstAnswerRows(in home, files string) (rows []report.Row, err error) {
	for _, first := range []struct {
		row, work, want string
		commands        [][]string
		bar             float64
	}{
		{"first/usage", "import, and the first usage report", "total", [][]string{{"usage"}}, 4},
		{"first/index", "import, and the first search, which builds the index", commonWord, [][]string{{"search", commonWord}}, 6},
		{"first/checked", "that, and a whole listing, which checks each transcript", "health", [][]string{{"search", commonWord}, {"sessions"}}, 0},
	} {
		reel := working("Reel", first.want, func() ([]*exec.Cmd, error) {
			all := []*exec.Cmd{in.reel("import", files)}
			for _, arguments := range first.commands {
				all = append(all, in.reel(arguments...))
			}
			return all, moveAside(in.path)
		})
		row, err := in.timeRow(first.work, plan{rounds: pick(in.harness, 5, 1)}, reel, in.ccusage())
		if err != nil {
			return nil, err
		}
		row.Name = first.row
		if first.bar > 0 {
			row.Within("ccusage", first.bar)
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// moveAside leaves the deleting to the end of the run. Just after a deletion, ext4 searches long for a free inode.
func moveAside(path string) error {
	aside, err := os.MkdirTemp(filepath.Dir(path), "aside")
	if err == nil {
		err = os.Rename(path, filepath.Join(aside, "home"))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func searchRows(in home, files string) (rows []report.Row, err error) {
	rg, missing := in.find("rg")
	for _, s := range searches {
		ripgrep := working("ripgrep", ".jsonl:", func() ([]*exec.Cmd, error) {
			return []*exec.Cmd{in.command(rg, "-i", "-F", "-c", s.word, files)}, nil
		})
		ripgrep.missing = missing
		reel := in.asking("Reel", s.word, slices.Concat([]string{"search", s.word}, s.arguments)...)
		row, err := in.timeRow(s.work, plan{warmUp: 1, rounds: pick(in.harness, 41, 1)}, reel, ripgrep)
		if err != nil {
			return nil, err
		}
		row.Name = s.row
		row.Within(ripgrep.name, s.bar)
		rows = append(rows, row)
	}
	return rows, nil
}

func usageRows(in home, _ string) ([]report.Row, error) {
	p := plan{warmUp: pick(in.harness, 1, 0), rounds: pick(in.harness, 41, 1), budget: 10 * time.Second}
	row, err := in.timeRow("a repeated usage report", p, in.asking("Reel", "total", "usage"), in.ccusage())
	row.Name = "usage"
	row.Within("ccusage", 0.05)
	return []report.Row{row}, err
}

// indexSizeRows builds the index once more, to watch its memory.
func indexSizeRows(in home, files string) ([]report.Row, error) {
	dir := filepath.Join(in.path, "store", "sessions")
	_, indexBytes, indexErr := filesUnder(dir)
	_, fileBytes, filesErr := filesUnder(files)
	if err := errors.Join(indexErr, filesErr, os.RemoveAll(dir)); err != nil {
		return nil, err
	}
	peakBytes, err := peakOf(in.reel("search", commonWord))
	transcripts := report.Reference("the transcripts", float64(fileBytes))
	size := report.Row{
		Name: "size", Work: "the index on disk", Unit: report.Bytes,
		Series: []report.Series{report.Of("Reel", float64(indexBytes)), transcripts},
	}
	size.Within(transcripts.Name, 0.1)
	memory := report.Row{
		Name: "memory", Work: "peak memory while building it", Unit: report.Bytes,
		Series: []report.Series{report.Of("Reel", float64(peakBytes))},
	}
	memory.AtMost("MB", float64(peakBytes)/1e6, 150)
	return []report.Row{size, memory}, err
}

// answersByHistory measures processor time too. The warm-up builds each home's index.
func answersByHistory(h *harness) (rows []report.Row, err error) {
	for _, question := range []struct {
		row, work, want string
		arguments       []string
	}{
		{"search", "the first page of a rare word", rareWord, []string{"search", pick(h, rareWord, "the")}},
		{"usage", "a month's usage report", "total", []string{"usage", "--since", "2025-01-01", "--until", "2025-01-31"}},
	} {
		row, err := h.scaleRow(question.work, 41, 3, func(times int) (timed, error) {
			in, err := h.homeWithHistory(times)
			in.settings = []string{"COLUMNS=100"}
			return in.asking(h.historySize(times)+" of history", pick(h, question.want, "t"), question.arguments...), err
		})
		if err != nil {
			return nil, err
		}
		row[0].Name = question.row
		rows = append(rows, row...)
	}
	return rows, nil
}
