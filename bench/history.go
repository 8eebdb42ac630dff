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

// writeHistory fills dir with copies of the corpus's undamaged Claude Code transcripts.
// Each copy has ids of its own and a day of its own, so that nothing in it is a repeat.
func writeHistory(dir, corpus string, sizeBytes int) error {
	transcripts, totalBytes, err := readCorpus(corpus)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	copies := (sizeBytes + totalBytes - 1) / totalBytes
	for i, text := range transcripts {
		ids, dates := idStart.FindAllSubmatchIndex(text, -1), dateOf.FindAllSubmatchIndex(text, -1)
		for n := range copies {
			for _, id := range ids {
				copy(text[max(id[2], id[4]):], fmt.Sprintf("%04x", n))
			}
			for _, date := range dates {
				copy(text[date[2]:], time.Now().AddDate(0, 0, n-copies-1).Format(time.DateOnly))
			}
			if err := os.WriteFile(filepath.Join(dir, fmt.Sprintf("%04d-%02d.jsonl", n, i)), text, 0o600); err != nil {
				return err
			}
		}
	}
	return nil
}

func readCorpus(corpus string) (transcripts [][]byte, totalBytes int, err error) {
	loose, _ := filepath.Glob(filepath.Join(corpus, "claude/*/*.jsonl"))
	inProjects, _ := filepath.Glob(filepath.Join(corpus, "claude/projects/*/*.jsonl"))
	for _, path := range append(loose, inProjects...) {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, 0, err
		}
		whole := bytes.Contains(text, []byte(`"sessionId"`))
		for line := range bytes.Lines(text) {
			whole = whole && json.Valid(line)
		}
		if whole {
			transcripts, totalBytes = append(transcripts, text), totalBytes+len(text)
		}
	}
	if totalBytes == 0 {
		return nil, 0, fmt.Errorf("%s has no transcripts; set REEL_TESTDATA", corpus)
	}
	return transcripts, totalBytes, nil
}
