package main

import (
	"errors"
	"path/filepath"
	"time"

	"github.com/reel/reel/bench/report"
)

// corpusBytes of history hold each transcript of the corpus, and so its compactions.
const corpusBytes = 45e6

// idleFlusher counts the CPU time of all its threads, once it has had work and is done with it.
func idleFlusher(h *harness) ([]report.Row, error) {
	files, window := filepath.Join(h.dir, "history"), pick(h, 10*time.Second, 200*time.Millisecond)
	if err := h.writeHistory(files, corpusBytes); err != nil {
		return nil, err
	}
	var percent float64
	err := h.withEverySink(func(in home, pid int) error {
		if err := in.record(files); err != nil {
			return err
		}
		time.Sleep(5 * window / 2) // the detectors run once soon after the start, and one sink lingers for 20 s
		before, err := cpuTime(pid)
		began := time.Now()
		time.Sleep(window)
		after, afterErr := cpuTime(pid)
		percent = 100 * float64(after-before) / float64(time.Since(began))
		return errors.Join(err, afterErr)
	})
	row := report.Row{
		Work: "an idle flusher's share of a core, with every sink on", Unit: report.Percent,
		Series: []report.Series{report.Of("Reel", percent)},
	}
	row.AtMost("percent of a core", percent, 0.1)
	return []report.Row{row}, err
}
