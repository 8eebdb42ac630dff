package main

import (
	"encoding/json"
	"fmt"
)

// status is what the harness needs of "reel status --json".
type status struct {
	Spools []struct {
		FlusherRunning bool `json:"flusher_running"`
		Readers        []struct {
			Name     string
			Seq, Lag uint64
		}
	}
	Logs []struct {
		ArchivedSeq uint64 `json:"archived_seq"`
	}
}

func parseStatus(text []byte) (s status, err error) {
	err = json.Unmarshal(text, &s)
	if err == nil && len(s.Spools) == 0 {
		err = fmt.Errorf("the status shows no spool: %s", text)
	}
	return s, err
}

func (h home) status() (status, error) {
	text, err := h.reel("status", "--json").Output()
	if err != nil {
		return status{}, fmt.Errorf("reel status: %w: %s", err, text)
	}
	return parseStatus(text)
}

// caughtUp fails unless each of the five sinks has taken every frame.
func (h home) caughtUp() error {
	s, err := h.status()
	if err != nil {
		return err
	}
	done := map[string]bool{}
	for _, reader := range s.Spools[0].Readers {
		done[reader.Name] = reader.Seq > 0 && reader.Lag == 0
	}
	for _, sink := range []string{"archive", "upload", "lake", "epitaph", "loki"} {
		if !done[sink] {
			return fmt.Errorf("the sink %s has not taken every frame: %+v", sink, s.Spools[0].Readers)
		}
	}
	return nil
}
