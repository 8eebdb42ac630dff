package crash

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
)

// keepIfFailed adds to an error where a copy of the life's folder is.
func (l *life) keepIfFailed(err error) error {
	if err == nil || !l.keepFailures {
		return err
	}
	kept, _ := os.MkdirTemp("", "reel-failed")
	_ = os.Remove(l.disk + "/home/spool/rpc.sock") // a killed flusher's socket would end the copy
	return errors.Join(err, fmt.Errorf("the home is kept in %s", kept), os.CopyFS(kept, os.DirFS(l.dir)))
}

// audit flushes the home and holds it against the model. It returns how many frames there are.
func (l *life) audit() (frames int, err error) {
	defer func() {
		err = l.keepIfFailed(err)
		os.RemoveAll(l.dir)
	}()
	if notes, _ := os.ReadDir(l.disk + "/home/spool/dropped"); len(notes) > 0 {
		return 0, fmt.Errorf("a hook dropped an event: %s", notes[0].Name())
	}
	for _, command := range [][]string{{"verify"}, {"flush", "--once"}, {"verify"}} {
		if _, err := l.reel(command...); err != nil {
			return 0, err
		}
	}
	replayed, err := l.reel("replay", "--json")
	if err != nil {
		return 0, err
	}
	frames, err = l.auditEvents(replayed)
	if err != nil {
		return 0, err
	}
	if err := l.auditLake(frames); err != nil {
		return 0, err
	}
	if l.uploads && frames > 0 {
		if err := l.auditBucket(replayed); err != nil {
			return 0, err
		}
	}
	return frames, l.auditTranscript()
}

func (l *life) auditEvents(replayed string) (frames int, err error) {
	seqs, logs, previous := map[string]uint64{}, map[string]bool{}, ""
	for line := range strings.Lines(replayed) {
		var e struct {
			Log, Scope, Event, Payload string
			Seq                        uint64
			Session                    string `json:"correlation_id"`
			Detail                     struct {
				Offset int `json:",string"`
				Ending string
			}
		}
		frames++
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			return 0, err
		}
		logs[e.Log] = true
		if len(logs) > 1 || e.Seq != uint64(frames) || e.Scope == "reel" {
			return 0, fmt.Errorf("entry %d is frame %d (%s) of log %d", frames, e.Seq, e.Event, len(logs))
		}
		if e.Session == unwanted { // its clean copies are not in the model
			continue
		}
		if e.Scope == "transcript" {
			if !bytes.HasPrefix(l.transcript[min(e.Detail.Offset, len(l.transcript)):], []byte(e.Payload)) {
				return 0, fmt.Errorf("frame %d: nobody wrote these bytes of the transcript", e.Seq)
			}
			if e.Detail.Ending == "whole" && strings.Count(e.Payload, `"tool_use"`) != strings.Count(e.Payload, `"tool_result"`) {
				return 0, fmt.Errorf("frame %d separates a call from its result", e.Seq)
			}
		}
		token := ""
		// A cut writes files again, and their new times can make a heartbeat due.
		isHeartbeat := e.Scope == "upload" && e.Event == "Heartbeat" && e.Payload == ""
		if e.Scope != "transcript" && e.Scope != "archive" && !isHeartbeat {
			token, err = l.tokenOf(e.Payload)
			if err != nil {
				return 0, fmt.Errorf("frame %d: %w", e.Seq, err)
			}
			if seqs[token] != 0 {
				return 0, fmt.Errorf("event %s is held twice, as frames %d and %d", token, seqs[token], e.Seq)
			}
			seqs[token] = e.Seq
		}
		if batch, opens := strings.CutSuffix(previous, ".a"); opens != strings.HasSuffix(token, ".b") || opens && token != batch+".b" {
			return 0, fmt.Errorf("frame %d splits a batch", e.Seq)
		}
		previous = token
	}
	for token, seq := range l.acked {
		if seqs[token] == 0 || seq != 0 && seqs[token] != seq {
			return 0, fmt.Errorf("event %s was acknowledged as frame %d, and is at %d (0 is nowhere)", token, seq, seqs[token])
		}
	}
	return frames, nil
}

func (l *life) tokenOf(payload string) (string, error) {
	if _, rest, isHook := strings.Cut(payload, `"text":"`); isHook {
		payload = strings.TrimSuffix(rest, `"}`)
	}
	token, _, _ := strings.Cut(payload, " ")
	number, _, _ := strings.Cut(token, ".")
	if sizeBytes := cmp.Or(l.sizes[token], l.sizes[number+".writer"]*(len(token)+1)); len(payload) != sizeBytes || sizeBytes == 0 || strings.ReplaceAll(payload, token+" ", "") != "" {
		return "", fmt.Errorf("nobody wrote %.60q", payload)
	}
	return token, nil
}

func (l *life) auditBucket(replayed string) error {
	other := []string{"--home", l.dir + "/other"}
	pull := []string{"pull", "-i", l.key}
	for _, key := range l.oldKeys {
		pull = append(pull, "-i", key)
	}
	for _, command := range [][]string{{"doctor", "--bucket"}, pull} { // the doctor finds an overlap, which a pull hides
		if _, err := l.reel(append(other, command...)...); err != nil {
			return err
		}
	}
	// A pull takes no removal on trust, and stores such a frame as withheld.
	replayed = strings.ReplaceAll(replayed, `"scope":"archive","event":"Removed"`, `"scope":"upload","event":"Withheld"`)
	if pulled, err := l.reel(append(other, "replay", "--json")...); err != nil || pulled != replayed {
		return errors.Join(err, errors.New("the bucket and the archive differ"))
	}
	return nil
}

func (l *life) auditTranscript() error {
	if len(l.transcript) == 0 {
		return nil
	}
	if l.capturedBytes > 0 {
		// A capture that was cut short is rightly an error, and a new lineage may be only begun.
		longest := 0
		for generation := 1; generation == 1 || longest < l.capturedBytes; generation++ {
			restored, _ := l.reel("restore", "s", "--generation", strconv.Itoa(generation))
			if restored == "" && generation > 50 {
				return fmt.Errorf("%d bytes of the transcript were imported, and %d are left", l.capturedBytes, longest)
			}
			if strings.HasPrefix(restored, string(l.transcript[:l.capturedBytes])) {
				longest = len(restored)
			}
		}
	}
	if _, err := l.reel("import", l.path); err != nil {
		return err
	}
	if restored, err := l.reel("restore", "s"); err != nil || restored != string(l.transcript) {
		return errors.Join(err, fmt.Errorf("after the next import, the transcript has %d of its %d bytes, or differs", len(restored), len(l.transcript)))
	}
	return nil
}
