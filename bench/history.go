package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"time"
)

var (
	// The first four characters that vary in a uuid, a call's id or a message's.
	idStart = regexp.MustCompile(`"(?:([0-9a-f]{4})[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-|(?:(?:srv)?toolu|msg)_\w{8}(\w{4}))`)
	dateOf  = regexp.MustCompile(`"timestamp":"(\d{4}-\d\d-\d\d)T`)
)

// history is an endless run of copies of the corpus's undamaged Claude Code transcripts.
// Each copy has ids of its own and a day of its own, so that nothing in it is a repeat.
type history struct {
	transcripts []template
	written     int
}

// template is a transcript, and where its ids and dates are.
type template struct {
	text       []byte
	ids, dates [][]int
}

func (h *harness) newHistory() (*history, error) {
	if h.templates == nil {
		transcripts, err := readCorpus(h.corpus)
		if err != nil {
			return nil, err
		}
		h.templates = each(transcripts, func(text []byte) template {
			return template{text, idStart.FindAllSubmatchIndex(text, -1), dateOf.FindAllSubmatchIndex(text, -1)}
		})
	}
	return &history{transcripts: h.templates}, nil
}

// write fills dir with the next transcripts, until they make up sizeBytes.
func (h *history) write(dir string, sizeBytes int) error {
	err := os.MkdirAll(dir, 0o700)
	for ; sizeBytes > 0 && err == nil; h.written++ {
		n, i := h.written/len(h.transcripts), h.written%len(h.transcripts)
		t, id, day := h.transcripts[i], fmt.Sprintf("%04x", n), time.Date(2025, 1, 1+n, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
		for _, at := range t.ids {
			copy(t.text[max(at[2], at[4]):], id)
		}
		for _, at := range t.dates {
			copy(t.text[at[2]:], day)
		}
		err = os.WriteFile(filepath.Join(dir, fmt.Sprintf("%04d-%02d.jsonl", n, i)), t.text, 0o600)
		sizeBytes -= len(t.text)
	}
	return err
}

// writeHistory fills dir with a history from its beginning.
func (h *harness) writeHistory(dir string, sizeBytes int) error {
	source, err := h.newHistory()
	if err != nil {
		return err
	}
	return source.write(dir, sizeBytes)
}

func readCorpus(corpus string) (transcripts [][]byte, err error) {
	loose, _ := filepath.Glob(filepath.Join(corpus, "claude/*/*.jsonl"))
	inProjects, _ := filepath.Glob(filepath.Join(corpus, "claude/projects/*/*.jsonl"))
	for _, path := range append(loose, inProjects...) {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		whole := bytes.Contains(text, []byte(`"sessionId"`))
		for line := range bytes.Lines(text) {
			whole = whole && json.Valid(line)
		}
		if whole {
			transcripts = append(transcripts, text)
		}
	}
	if transcripts == nil {
		return nil, errNoCorpus
	}
	return transcripts, nil
}
