package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/reel/reel/bench/report"
)

const memoryBarMB = 100

func (h *harness) loadBytes() int { return pick[int](h, 500e6, corpusBytes) }

func memoryRow(work string, peakBytes int64) report.Row {
	row := report.Row{Work: work, Unit: report.Bytes, Series: []report.Series{report.Of("Reel", float64(peakBytes))}}
	row.AtMost("MB", float64(peakBytes)/1e6, memoryBarMB)
	return row
}

// flusherMemory loads it with an import, which writes as fast as the ring is emptied.
func flusherMemory(h *harness) ([]report.Row, error) {
	files := filepath.Join(h.dir, "history")
	if err := h.writeHistory(files, h.loadBytes()); err != nil {
		return nil, err
	}
	var loadedBytes, repackingBytes, startBytes, loadedOwnBytes, repackingOwnBytes int64
	err := h.withEverySink(func(in home, pid int) (err error) {
		startBytes, err = peakSoFar(pid)
		if err != nil {
			return err
		}
		own := watchOwnMemory(pid)
		defer own.stop()
		// With a deadline, the flush leaves the repacking to the flusher.
		if err := errors.Join(in.do("import", files), in.do("flush", "--once", "--deadline", "1h")); err != nil {
			return err
		}
		loadedOwnBytes = own.peakBytes.Load()
		loadedBytes, err = peakSoFar(pid)
		if err != nil {
			return err
		}
		time.Sleep(pick(h, 45*time.Second, 0))
		repackingOwnBytes = own.peakBytes.Load()
		repackingBytes, err = peakSoFar(pid)
		return err
	})
	loaded := memoryRow("the flusher's peak memory, as every sink takes "+report.Bytes.Format(float64(h.loadBytes())), loadedBytes)
	repacking := memoryRow("its peak once it has also done the first rounds of repacking", repackingBytes)
	repacking.Name = "repacking"
	const ownName = "without the pages of files, sampled"
	loaded.Series = append(loaded.Series, report.Reference(ownName, float64(loadedOwnBytes)), report.Reference("as it starts", float64(startBytes)))
	repacking.Series = append(repacking.Series, report.Reference(ownName, float64(repackingOwnBytes)))
	return []report.Row{loaded, repacking}, err
}

// ownMemory follows what a process holds that is no file's. The kernel keeps no peak of that.
type ownMemory struct {
	peakBytes atomic.Int64
	stop      context.CancelFunc
}

func watchOwnMemory(pid int) *ownMemory {
	ctx, stop := context.WithCancel(context.Background())
	m := &ownMemory{stop: stop}
	go func() {
		for ; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
			if sizeBytes, err := statusBytes(pid, "RssAnon"); err == nil {
				m.peakBytes.Store(max(m.peakBytes.Load(), sizeBytes))
			}
		}
	}()
	return m
}

func importMemory(h *harness) ([]report.Row, error) {
	files := filepath.Join(h.dir, "history")
	if err := h.writeHistory(files, h.loadBytes()); err != nil {
		return nil, err
	}
	peakBytes, err := peakOf(h.home("home").reel("import", files))
	return []report.Row{memoryRow("the peak memory of an import of "+report.Bytes.Format(float64(h.loadBytes())), peakBytes)}, err
}

// hugeFrame gives the hook a tool's output that is the corpus over and over, and flushes it to the default sinks.
func hugeFrame(h *harness) ([]report.Row, error) {
	event, err := h.hugeEvent(pick[int](h, 200e6, 40e6))
	if err != nil {
		return nil, err
	}
	path := filepath.Join(h.dir, "event")
	if err := os.WriteFile(path, event, 0o600); err != nil {
		return nil, err
	}
	input, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer input.Close()
	in := h.home("home")
	hook := in.program("reel-hook")
	hook.Stdin = input
	hookBytes, hookErr := peakOf(hook)
	flushBytes, err := peakOf(in.reel("flush", "--once"))
	if err := errors.Join(hookErr, err); err != nil {
		return nil, err
	}
	got, err := in.reel("replay", "--raw").Output()
	if err := same(got, event, err); err != nil {
		return nil, err
	}
	frame := report.Reference("the frame", float64(len(event)))
	row := func(name, work string, peakBytes int64) report.Row {
		r := report.Row{Name: name, Work: work, Unit: report.Bytes, Series: []report.Series{report.Of("Reel", float64(peakBytes)), frame}}
		r.Within(frame.Name, 3)
		return r
	}
	return []report.Row{
		row("hook", "the hook's peak memory for one huge event", hookBytes),
		row("flush", "that of the flush which takes it to the archive and the lake", flushBytes),
	}, nil
}

func (h *harness) hugeEvent(sizeBytes int) ([]byte, error) {
	paths, err := h.corpusFiles()
	if err != nil {
		return nil, err
	}
	text, err := concatenate(paths)
	if err != nil {
		return nil, err
	}
	quoted, err := json.Marshal(string(text))
	if err != nil {
		return nil, err
	}
	output := bytes.Repeat(quoted[1:len(quoted)-1], sizeBytes/len(quoted)+1)[:sizeBytes]
	output = output[:bytes.LastIndexByte(output, ' ')] // not within an escape or a character
	const start = `{"session_id":"huge","transcript_path":"/none","hook_event_name":"PostToolUse","tool_name":"Bash","tool_response":{"stdout":"`
	return slices.Concat([]byte(start), output, []byte("\"}}\n")), nil
}
