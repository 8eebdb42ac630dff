package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/reel/reel/bench/report"
)

// uiRows measures the server's processor time, in a home with a long history and two more sessions: "large" and "small".
func uiRows(h *harness) (rows []report.Row, err error) {
	in, err := h.homeForPages()
	if err != nil {
		return nil, err
	}
	server, err := startUI(in)
	if err != nil {
		return nil, err
	}
	defer server.stop()
	for _, measure := range []func(*uiServer) ([]report.Row, error){pageRows, sessionRows, recordingRows, liveRows, serverMemoryRows} {
		more, err := measure(server)
		if err != nil {
			return nil, err
		}
		rows = append(rows, more...)
	}
	return rows, nil
}

func (h *harness) homeForPages() (home, error) {
	history, err := h.homeWithHistory(10)
	if err != nil {
		return history, err
	}
	in := h.home("home")
	if err := errors.Join(os.CopyFS(in.path, os.DirFS(history.path)), os.RemoveAll(filepath.Join(in.path, "store", "sessions"))); err != nil {
		return in, err
	}
	source, err := h.newHistory()
	if err != nil {
		return in, err
	}
	source.written = 1000 * len(source.transcripts) // past the history's own copies
	for id, sizeBytes := range map[string]int{"large": pick[int](h, 50e6, 3e6), "small": 1e6} {
		if err := errors.Join(source.writeAsOne(h.transcriptOf(id), id, sizeBytes), in.do("import", h.transcriptOf(id))); err != nil {
			return in, err
		}
	}
	return in, nil
}

func (h *harness) transcriptOf(id string) string { return filepath.Join(h.dir, id+".jsonl") }

var sessionID = regexp.MustCompile(`"sessionId":"[^"]*"`)

// writeAsOne writes the next transcripts as one session of about that size.
func (h *history) writeAsOne(path, id string, sizeBytes int) error {
	dir := path + ".parts"
	h.written += len(h.transcripts) - h.written%len(h.transcripts) // each begins with the same transcript
	if err := h.write(dir, sizeBytes); err != nil {
		return err
	}
	parts, _ := filepath.Glob(filepath.Join(dir, "*.jsonl"))
	var text []byte
	for _, part := range parts {
		lines, err := os.ReadFile(part)
		if err != nil {
			return err
		}
		text = append(text, sessionID.ReplaceAll(lines, fmt.Appendf(nil, `"sessionId":%q`, id))...)
	}
	text = text[:min(len(text), sizeBytes)]
	return errors.Join(os.WriteFile(path, text[:bytes.LastIndexByte(text, '\n')+1], 0o600), os.RemoveAll(dir))
}

// uiServer is a running "reel ui", and a browser's cookie for it.
type uiServer struct {
	home
	process *exec.Cmd
	client  http.Client
	origin  string
}

// startUI returns when the server has indexed the home, and is idle.
func startUI(in home) (*uiServer, error) {
	s := &uiServer{home: in, process: in.reel("ui", "--no-open", "--listen", "0")}
	s.client.Jar, _ = cookiejar.New(nil)
	output, err := s.process.StdoutPipe()
	if err := errors.Join(err, s.process.Start()); err != nil {
		return nil, err
	}
	entrance, _ := bufio.NewReader(output).ReadString('\n')
	origin, path, _ := strings.Cut(strings.TrimSpace(entrance), "/?")
	s.origin = origin
	if _, err := s.get("/?" + path); err != nil {
		s.stop()
		return nil, err
	}
	s.awaitIdle()
	return s, nil
}

func (s *uiServer) stop() {
	_ = s.process.Process.Signal(os.Interrupt)
	_ = s.process.Wait()
}

func (s *uiServer) used() time.Duration {
	used, _ := cpuTime(s.process.Process.Pid) // a server that has died fails the next request
	return used
}

func (s *uiServer) awaitIdle() {
	for before := -time.Second; s.used()-before > 5*time.Millisecond; {
		before = s.used()
		time.Sleep(500 * time.Millisecond)
	}
}

func (s *uiServer) get(path string) (string, error) {
	response, err := s.client.Get(s.origin + path)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", path, response.Status)
	}
	return string(body), err
}

// serving takes the processor time of one request, and requires a text in its answer.
func (s *uiServer) serving(name, path, want string) timed {
	return timed{name: name, turn: func() (time.Duration, error) {
		before := s.used()
		page, err := s.get(path)
		time.Sleep(20 * time.Millisecond) // for a collection that it has started
		if err == nil && !strings.Contains(page, want) {
			err = fmt.Errorf("%q is not in %s", want, path)
		}
		return s.used() - before, err
	}}
}

func pageRows(s *uiServer) (rows []report.Row, err error) {
	const barMillis = 100
	for _, page := range []struct {
		row, work, path, want string
		hasBar                bool
	}{
		{"list", "the list of sessions", "/", "data-row", true},
		{"rare", "a search for a rare word", "/?q=" + pick(s.harness, rareWord, "the"), "<mark>", true},
		{"common", "a search for a common word", "/?q=" + pick(s.harness, commonWord, "the"), "<mark>", true},
		{"scattered", "a search for two words in many tool outputs", "/?q=" + pick(s.harness, "flaky+test", "the+a"), "<mark>", false},
		{"usage", "the usage page, for all time", "/usage?days=all", "Tools that fail most", true},
	} {
		row, err := s.timeRow(page.work, plan{warmUp: 1, rounds: pick(s.harness, 21, 1)}, s.serving("Reel", page.path, page.want))
		if err != nil {
			return nil, err
		}
		row.Name = page.row
		if page.hasBar {
			row.AtMost("ms", row.Series[0].Median/float64(time.Millisecond), barMillis)
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// sessionRows gives the small session every advantage: after the warm-up it is in memory.
func sessionRows(s *uiServer) ([]report.Row, error) {
	small := s.serving("1 MB", "/sessions/small", "data-step")
	small.reference = true
	first, err := s.timeRow("the first screen of a session", plan{warmUp: 1, rounds: pick(s.harness, 21, 1)},
		s.serving("50 MB", "/sessions/large", "data-step"), small)
	if err != nil {
		return nil, err
	}
	first.Name = "first"
	first.AtMost("50 MB / 1 MB", first.Ratio(small.name), 2)
	more, err := s.timeRow("its next steps, once it is loaded", plan{warmUp: 1, rounds: pick(s.harness, 21, 1)},
		s.serving("50 MB", "/sessions/large/steps?from=100", "data-step"))
	more.Name = "more"
	return []report.Row{first, more}, err
}

func (s *uiServer) hearPrompt(id, prompt string) error {
	payload := fmt.Appendf(nil, `{"session_id":%q,"cwd":"/","hook_event_name":"UserPromptSubmit","prompt":%q}`, id, prompt)
	_, err := timeFed(s.program("reel-hook", "--agent", "claude"), payload)
	return err
}

// recordingRows makes the server read the small session again, and write the index, for each list.
func recordingRows(s *uiServer) ([]report.Row, error) {
	list := s.serving("Reel", "/", "data-row")
	afterHook := timed{name: list.name, turn: func() (time.Duration, error) {
		if err := s.hearPrompt("small", "Go on"); err != nil {
			return 0, err
		}
		return list.turn()
	}}
	row, err := s.timeRow("the list, just after a session of 1 MB has grown", plan{warmUp: 1, rounds: pick(s.harness, 21, 1)}, afterHook)
	row.Name = "recording"
	return []report.Row{row}, err
}

// liveRows takes the time on the clock from the start of a hook until the server has sent its prompt. A page's polling adds up to 250 ms.
func liveRows(s *uiServer) ([]report.Row, error) {
	prompts := 0
	growing := func(name, id string) timed {
		return timed{name: name, reference: id == "small", turn: func() (time.Duration, error) {
			prompts++
			prompt := fmt.Sprint("prompt number ", prompts)
			page, err := s.get("/sessions/" + id + "?at=end")
			if err != nil {
				return 0, err
			}
			positions := regexp.MustCompile(`data-position="(\d+)"`).FindAllStringSubmatch(page, -1)
			began := time.Now()
			hookErr := s.hearPrompt(id, prompt)
			_, versionErr := s.get("/sessions/" + id + "/version")
			steps, err := s.get("/sessions/" + id + "/steps?from=" + positions[len(positions)-1][1])
			if err == nil && !strings.Contains(steps, prompt) {
				err = fmt.Errorf("session %s lacks %q", id, prompt)
			}
			return time.Since(began), errors.Join(hookErr, versionErr, err)
		}}
	}
	row, err := s.timeRow("from a hook to its step", plan{rounds: pick(s.harness, 5, 1)}, growing("50 MB", "large"), growing("1 MB", "small"))
	row.Name = "live"
	return []report.Row{row}, err
}

func serverMemoryRows(s *uiServer) ([]report.Row, error) {
	peakBytes, err := peakSoFar(s.process.Process.Pid)
	row := report.Row{
		Name: "memory", Work: "the server's peak memory, through indexing and all of that", Unit: report.Bytes,
		Series: []report.Series{report.Of("Reel", float64(peakBytes))},
	}
	row.AtMost("MB", float64(peakBytes)/1e6, 150)
	return []report.Row{row}, err
}
