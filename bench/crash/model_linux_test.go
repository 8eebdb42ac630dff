package crash

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const writerRepeats = 500

// model is what the programs were asked, and what they promised. An event's text
// is its token over and over, so a changed or mixed one shows.
type model struct {
	sync.Mutex
	sources int // tokens start with a number up to this
	// sizes has the length of each text, but for those of a writer, which has one entry for all.
	sizes map[string]int
	// acked events outlive any process, and synced ones a power cut. The value is the sequence number, or 0.
	acked, synced map[string]uint64

	path       string
	transcript []byte
	// capturedBytes of the transcript are acknowledged and synced.
	capturedBytes int
}

func newModel(path string) *model {
	return &model{sizes: map[string]int{}, acked: map[string]uint64{}, synced: map[string]uint64{}, path: path}
}

func (m *model) newSource() string {
	m.Lock()
	defer m.Unlock()
	m.sources++
	return strconv.Itoa(m.sources)
}

func text(token string, random *rand.Rand) string {
	sizeBytes := []int{50, 1000, 5000, 12_000, 40_000}[random.IntN(5)] // the last is too large for a 64 KiB ring
	return strings.Repeat(token+" ", 1+sizeBytes/(len(token)+1))
}

// issue returns the text of a new event.
func (m *model) issue(token string, random *rand.Rand) string {
	m.Lock()
	defer m.Unlock()
	issued := text(token, random)
	m.sizes[token] = len(issued)
	return issued
}

func (m *model) ack(token string, seq uint64, synced bool) {
	m.Lock()
	defer m.Unlock()
	m.acked[token] = seq
	if synced {
		m.synced[token] = seq
	}
}

// promise returns the function to call if a flush that starts now succeeds.
func (m *model) promise() func(success bool) {
	m.Lock()
	defer m.Unlock()
	before := maps.Clone(m.acked)
	return func(success bool) {
		m.Lock()
		defer m.Unlock()
		if success {
			maps.Copy(m.synced, before)
		}
	}
}

func (m *model) powerCut() { m.acked = maps.Clone(m.synced) }

// grow adds a call and its result to the transcript, and returns its size.
func (m *model) grow(random *rand.Rand) int { return m.growBy(text("x", random)) }

func (m *model) growBy(result string) int {
	m.Lock()
	defer m.Unlock()
	known := len(m.transcript)
	m.transcript = fmt.Appendf(m.transcript, `{"sessionId":"s","message":{"content":[{"type":"tool_use","id":"t%d"}]}}
{"message":{"content":[{"type":"tool_result","tool_use_id":"t%[1]d","content":%q}]}}
`, known, result)
	file, err := os.OpenFile(m.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err == nil {
		defer file.Close()
		_, err = file.Write(m.transcript[known:])
	}
	if err != nil {
		panic(err)
	}
	return len(m.transcript)
}

func (l *life) hook(random *rand.Rand) *process {
	token, event := l.newSource(), "PostToolUse"
	if random.IntN(4) == 0 {
		event = "Stop"
		l.grow(random)
	}
	p := l.process("reel-hook")
	p.Stdin = strings.NewReader(fmt.Sprintf(`{"hook_event_name":%q,"session_id":"s","transcript_path":%q,"text":"%s"}`, event, l.path, l.issue(token, random)))
	p.ended = func(success bool) {
		if success {
			l.ack(token, 0, l.overflowed(token))
		}
	}
	return p
}

// overflowed reports whether a hook's event is in an overflow file, which it has synced.
func (l *life) overflowed(token string) bool {
	paths, _ := filepath.Glob(l.disk + "/home/spool/overflow/*.frames")
	return slices.ContainsFunc(paths[max(0, len(paths)-2):], func(path string) bool {
		content, _ := os.ReadFile(path)
		return bytes.Contains(content, []byte(`"text":"`+token+" "))
	})
}

func (l *life) emit(random *rand.Rand, synced bool) *process {
	p, source := l.process("reel", "emit", "Event", "--lines", fmt.Sprint("--sync=", synced)), l.newSource()
	var input strings.Builder
	for n := range 1 + random.IntN(3) {
		input.WriteString(l.issue(fmt.Sprint(source, ".", n), random) + "\n")
	}
	p.Stdin = strings.NewReader(input.String())
	p.ended = func(bool) {
		for n, number := range strings.Fields(p.stdout.String()) {
			seq, _ := strconv.ParseUint(number, 10, 64)
			l.ack(fmt.Sprint(source, ".", n), seq, synced)
		}
	}
	return p
}

func (l *life) writer() *process {
	p := l.batcher("writer", l.ringPath())
	p.endless = true
	return p
}

// client writes through the socket, whenever a flusher listens.
func (l *life) client(lifetime time.Duration) *process {
	return l.batcher("client", l.disk+"/home/spool/rpc.sock", lifetime.String())
}

// batcher is a program that appends batches of two events, and prints those that are acknowledged.
func (l *life) batcher(program, to string, more ...string) *process {
	source := l.newSource()
	l.Lock()
	l.sizes[source+".writer"] = writerRepeats
	l.Unlock()
	p := l.process(program, append([]string{to, source}, more...)...)
	p.ended = func(bool) {
		for line := range strings.Lines(p.stdout.String()) {
			words := strings.Fields(line)
			seq, _ := strconv.ParseUint(words[1], 10, 64)
			l.ack(words[0], seq, slices.Contains(words, "synced"))
			if program == "client" {
				l.socketAcks.Add(1)
			}
		}
	}
	return p
}

func (l *life) importer(random *rand.Rand) *process {
	sizeBytes, p, promised := l.grow(random), l.process("reel", "import", l.path), l.promise()
	p.ended = func(success bool) {
		promised(success)
		if success {
			l.Lock()
			defer l.Unlock()
			l.capturedBytes = max(l.capturedBytes, sizeBytes)
		}
	}
	return p
}

func (l *life) flushOnce() *process {
	p := l.process("reel", "flush", "--once")
	p.ended = l.promise()
	return p
}
