package lake

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/flush"
	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/flush/flushtest"
	"github.com/reel/reel/flush/lake/internal/ducklake"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func tables(t *testing.T, l Lake) map[string][]ducklake.Row { return tablesAt(t, l, Latest) }

func tablesAt(t *testing.T, l Lake, snapshot int64) map[string][]ducklake.Row {
	rows := map[string][]ducklake.Row{}
	must(t, l.with(t.Context(), func(opened *ducklake.Lake) error {
		snapshot, err := opened.Resolve(snapshot)
		must(t, err)
		then, err := schemaAt(opened, snapshot)
		must(t, err)
		contents, err := opened.ReadTables(snapshot, then.Tables...)
		for _, c := range contents {
			for row, err := range opened.Scan(c) {
				must(t, err)
				rows[c.Table.Name] = append(rows[c.Table.Name], row)
			}
		}
		return err
	}))
	return rows
}

func stored(t *testing.T, l Lake, log string) (events []codec.Event) {
	for _, row := range tables(t, l)[eventsTable] {
		if row[0] == log {
			events = append(events, codec.Event{Seq: uint64(row[1].(int64)), Scope: row[3].(string), Name: row[4].(string), Payload: row[11].([]byte)})
		}
	}
	slices.SortStableFunc(events, func(a, b codec.Event) int { return int(a.Seq) - int(b.Seq) })
	return events
}

func framesOf(t *testing.T, first uint64, events ...codec.Event) (frames []flush.Frame) {
	for i, e := range events {
		payload, err := new(codec.Encoder).Encode(&e)
		must(t, err)
		frames = append(frames, flush.Frame{Seq: first + uint64(i), Payload: payload})
	}
	return frames
}

func blank(t *testing.T, first, last uint64) []flush.Frame {
	return framesOf(t, first, slices.Repeat([]codec.Event{{Time: time.Unix(1, 0)}}, int(last-first+1))...)
}

func wantSeqs(t *testing.T, s Sink, position uint64, want string) {
	t.Helper()
	var seqs []uint64
	for _, e := range stored(t, s.Lake, s.Log) {
		seqs = append(seqs, e.Seq)
	}
	if got, err := s.Position(t.Context()); err != nil || got != position || fmt.Sprint(seqs) != want {
		t.Fatalf("at %d with %v, %v; want %d with %s", got, seqs, err, position, want)
	}
}

func TestConformance(t *testing.T) {
	flushtest.Run(t, func(t *testing.T) flushtest.Subject {
		s := Sink{Lake: Lake(t.TempDir()), Log: "log"}
		return flushtest.Subject{Open: func() flush.Sink { return s }, Stored: func() []codec.Event { return stored(t, s.Lake, s.Log) }}
	})
}

func TestAbsentFramesCanComeLater(t *testing.T) {
	s := Sink{Lake: Lake(t.TempDir()), Log: "log", Absent: []archive.Range{{First: 1, Last: 2}, {First: 5, Last: 5}, {First: 8, Last: 99}}}
	wantSeqs(t, s, 0, "[]")
	must(t, s.Write(t.Context(), blank(t, 3, 8)))
	wantSeqs(t, s, 7, "[3 4 6 7]")
	s.Absent = nil
	wantSeqs(t, s, 0, "[3 4 6 7]")
	must(t, s.Write(t.Context(), blank(t, 1, 8)))
	wantSeqs(t, s, 8, "[1 2 3 4 5 6 7 8]")

	// A loop that knows nothing of a reset goes on, and the position shows what is missing.
	must(t, errors.Join(s.Lake.Reset(t.Context()), s.Write(t.Context(), blank(t, 9, 9))))
	wantSeqs(t, s, 0, "[9]")
}

func TestRivalWritersAddEachFrameOnce(t *testing.T) {
	l := Lake(t.TempDir())
	var wg sync.WaitGroup
	for _, log := range []string{"a", "a", "b", "b"} {
		frames := blank(t, 1, 6)
		wg.Go(func() {
			for part := range slices.Chunk(frames, 2) {
				if err := (Sink{Lake: l, Log: log}).Write(t.Context(), part); err != nil {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
	for _, log := range []string{"a", "b"} {
		wantSeqs(t, Sink{Lake: l, Log: log}, 6, "[1 2 3 4 5 6]")
	}
}

func transcriptFrame(agent string, ending, text string) codec.Event {
	return codec.Event{
		Time: time.Unix(1772357400, 0), Scope: codec.ScopeTranscript, Name: "Transcript", CorrelationID: "s", Handle: agent, Payload: []byte(text),
		Detail: map[string]string{"transcript": agent, "lineage": "l", "generation": "0", "offset": "0", "ending": ending},
	}
}

// provisionalFrames returns the frames of a file that is captured in those parts.
func provisionalFrames(parts ...string) (events []codec.Event) {
	var start transcript.Point
	for _, part := range parts {
		e := transcriptFrame("claude", "provisional", part)
		transcript.Location{Transcript: "claude", Lineage: "l", Start: start, Ending: transcript.Provisional}.Fill(e.Detail)
		events = append(events, e)
		start = start.After(e.Payload)
	}
	return events
}

const callLine = `{"type":"assistant","uuid":"a","timestamp":"2026-03-01T09:30:02Z","message":{"id":"m","model":"opus","usage":{"input_tokens":1,"output_tokens":2},` +
	`"content":[{"type":"tool_use","id":"c","name":"Bash","input":{"command":"ls"}}]}}` + "\n"

func TestALineInThreeProvisionalFrames(t *testing.T) {
	s := Sink{Lake: Lake(t.TempDir()), Log: "log"}
	frames := framesOf(t, 1, provisionalFrames("{}       \n", callLine[:20], callLine[20:130], callLine[130:])[1:]...)
	must(t, s.Write(t.Context(), frames[:2]))
	if rows := tables(t, s.Lake); len(rows[callsTable]) != 0 {
		t.Fatalf("half a line gave %v", rows)
	}
	must(t, s.Write(t.Context(), frames))
	if calls := tables(t, s.Lake)[callsTable]; len(calls) != 1 || !regexp.MustCompile("claude 10 .* c .* Bash").MatchString(fmt.Sprint(calls[0])) {
		t.Fatalf("the calls are %v", calls)
	}
}

func TestTendWaitsForItsTurn(t *testing.T) {
	s := Sink{Lake: Lake(t.TempDir()), Log: "log"}
	must(t, s.Write(t.Context(), blank(t, 1, 1)))
	for i, step := range []struct {
		interval, keep time.Duration
		want           string
	}{{0, 0, "[0 1 2 3]"}, {time.Hour, 0, "[0 1 2 3]"}, {0, time.Hour, "[0 1 2 3 4]"}, {0, 0, "[4]"}} {
		wait, err := s.Lake.Tend(t.Context(), step.interval, step.keep)
		snapshots, listErr := s.Lake.Snapshots(t.Context())
		must(t, errors.Join(err, listErr))
		var ids []int64
		for _, snapshot := range snapshots {
			ids = append(ids, snapshot.ID)
		}
		if fmt.Sprint(ids) != step.want || wait > step.interval {
			t.Fatalf("step %d: snapshots %v, and the next turn in %v", i, ids, wait)
		}
	}
	wantSeqs(t, s, 1, "[1]")
}

func TestRefusesANewerFormat(t *testing.T) {
	s := Sink{Lake: Lake(t.TempDir()), Log: "log"}
	must(t, s.Lake.with(t.Context(), func(l *ducklake.Lake) error { return l.Append(t.Context(), nil, ducklake.Notes{formatNote: "3"}) }))
	if _, err := s.Lake.Read(t.Context(), Latest); !errors.Is(err, ErrVersion) || !errors.Is(s.Write(t.Context(), blank(t, 1, 1)), ErrVersion) {
		t.Fatal(err)
	}
}
