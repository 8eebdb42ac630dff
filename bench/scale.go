package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/reel/reel/bench/report"
)

// scaleRow has Reel do the same work where something is ten times as large, and one time.
func (h *harness) scaleRow(work string, rounds int, bar float64, at func(times int) (timed, error)) ([]report.Row, error) {
	large, err := at(10)
	if err != nil {
		return nil, err
	}
	small, err := at(1)
	if err != nil {
		return nil, err
	}
	small.reference = true
	row, err := h.timeRow(work, plan{warmUp: 1, rounds: pick(h, rounds, 2)}, large, small)
	row.AtMost("the larger / the smaller", row.Ratio(small.name), bar)
	return []report.Row{row}, err
}

// byHistory times a command whose output must pass the check.
func (h *harness) byHistory(work string, check func([]byte) error, arguments ...string) ([]report.Row, error) {
	return h.scaleRow(work, 41, 2, func(times int) (timed, error) {
		in, err := h.homeWithHistory(times)
		var output []byte
		c := asker(h.historySize(times)+" of history", &output, func() *exec.Cmd { return in.reel(arguments...) })
		c.check = func() error { return check(output) }
		return c, err
	})
}

func statusByHistory(h *harness) ([]report.Row, error) {
	return h.byHistory("reel status", func(output []byte) error {
		s, err := parseStatus(output)
		if err == nil && (len(s.Logs) != 1 || s.Logs[0].ArchivedSeq <= uint64(knownSession.lines)) {
			return fmt.Errorf("the status does not show the history: %s", output)
		}
		return err
	}, "status", "--json")
}

func restoreByHistory(h *harness) ([]report.Row, error) {
	want := knownSession.text(0)
	return h.byHistory("restore the oldest session, of "+report.Bytes.Format(float64(len(want))),
		func(output []byte) error { return same(output, want, nil) }, "restore", knownSession.session)
}

// captureByTranscript has a row on each side of 1 MiB, up to which the hook compares a transcript whole.
func captureByTranscript(h *harness) (rows []report.Row, err error) {
	for _, size := range []struct {
		name  string
		lines int
	}{{"short", 190}, {"long", pick(h, 10000, 2500)}} {
		row, err := h.scaleRow("the hook captures one new line", 101, 2, func(times int) (timed, error) {
			return h.capturer(conversation{session: fmt.Sprint(size.name, times), lines: times * size.lines})
		})
		if err != nil {
			return nil, err
		}
		row[0].Name = size.name
		rows = append(rows, row...)
	}
	return rows, nil
}

// capturer adds a line to a transcript that is recorded, and times the hook that ends the turn.
func (h *harness) capturer(c conversation) (timed, error) {
	in, path := h.home(c.session), filepath.Join(h.dir, c.session+".jsonl")
	stop := fmt.Appendf(nil, `{"session_id":%q,"transcript_path":%q,"cwd":"/","hook_event_name":"Stop"}`, c.session, path)
	return timed{
		name: "a transcript of " + report.Bytes.Format(float64(c.lines*promptBytes)),
		turn: func() (time.Duration, error) {
			c.lines++
			if err := appendFile(path, c.text(c.lines-1)); err != nil {
				return 0, err
			}
			return timeFed(in.program("reel-hook"), stop)
		},
		check: func() error {
			got, err := in.reel("restore", c.session).Output()
			return same(got, c.text(0), err)
		},
	}, errors.Join(appendFile(path, c.text(0)), in.do("import", path))
}

func appendFile(path string, text []byte) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(text)
	return errors.Join(err, f.Close())
}

// flushByFlushes times a flush of one event, in a home that has had many of those.
func flushByFlushes(h *harness) ([]report.Row, error) {
	return h.scaleRow("record and flush one event", 41, 2, func(times int) (timed, error) {
		flushes := times * pick(h, 100, 2)
		in := h.home(fmt.Sprint(flushes))
		flushOne := func() (time.Duration, error) {
			if _, err := timeFed(in.program("reel-hook"), toolEvent("flushes")); err != nil {
				return 0, err
			}
			return timeRun(in.reel("flush", "--once"))
		}
		for range flushes {
			if _, err := flushOne(); err != nil {
				return timed{}, err
			}
		}
		return timed{name: fmt.Sprint("after ", flushes, " flushes"), turn: flushOne}, nil
	})
}
