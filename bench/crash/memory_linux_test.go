package crash

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
)

// A short run uses 300 MB, which is still more than the limit.
func TestMemoryFollowsTheLargestFrameAndNotTheFile(t *testing.T) {
	const limitBytes = 200e6
	sizeBytes := int64(300e6)
	if *long {
		sizeBytes = 3e9
	}
	l := newRig(t, programs, false).newLife(0, false, "REEL_RING_SIZE=64MiB")
	want, lines, err := writeTranscript(l.path, sizeBytes)
	if err != nil {
		t.Fatal(err)
	}
	for _, command := range [][]string{{"import", l.path}, {"replay", "--raw"}, {"restore", "s"}} {
		p, got := l.process("reel", command...), sha256.New()
		p.Stdout = got
		began := time.Now()
		peakBytes, err := runAndWatch(p)
		t.Logf("%s of %d MB in %d lines: %d MB at most, in %v", command[0], sizeBytes/1e6, lines, peakBytes/1e6, time.Since(began).Round(time.Second))
		if err != nil || peakBytes == 0 || peakBytes > limitBytes || command[0] != "import" && !bytes.Equal(got.Sum(nil), want) {
			t.Errorf("%s failed, took too much, or gave other bytes: %v", command[0], err)
		}
	}
}

// writeTranscript mixes many small frames with a few of 1 MB.
func writeTranscript(path string, sizeBytes int64) (sum []byte, lines int, err error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, 0, err
	}
	defer file.Close()
	hash := sha256.New()
	w := bufio.NewWriterSize(io.MultiWriter(file, hash), 1<<20)
	for written := 0; int64(written) < sizeBytes; lines++ {
		words := 100
		if lines%5000 == 0 {
			words = 100_000
		}
		n, _ := fmt.Fprintf(w, `{"sessionId":"s","timestamp":"2026-03-01T09:00:00Z","text":"%s"}`+"\n", strings.Repeat(fmt.Sprintf("%9d ", lines), words))
		written += n
	}
	err = w.Flush()
	return hash.Sum(nil), lines, err
}

var anonymousMemory = regexp.MustCompile(`RssAnon:\s*(\d+) kB`)

// runAndWatch samples the memory that no file backs, which leaves out the ring and the program's own text.
func runAndWatch(p *process) (peakBytes int64, err error) {
	if err := p.Start(); err != nil {
		return 0, err
	}
	done := make(chan error)
	go func() { done <- p.Wait() }()
	for {
		status, _ := os.ReadFile(fmt.Sprint("/proc/", p.Process.Pid, "/status"))
		if match := anonymousMemory.FindSubmatch(status); match != nil {
			kilobytes, _ := strconv.ParseInt(string(match[1]), 10, 64)
			peakBytes = max(peakBytes, kilobytes<<10)
		}
		select {
		case err := <-done:
			return peakBytes, err
		case <-time.After(5 * time.Millisecond):
		}
	}
}
