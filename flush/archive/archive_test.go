package archive

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/avro/ocf"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/flush"
	"github.com/reel/reel/flush/flushtest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func scratch(t testing.TB) Archive {
	dir := t.TempDir()
	return Archive{Dir: filepath.Join(dir, "archive"), IndexDir: filepath.Join(dir, "index"), Log: "test"}
}

func event(seq uint64) codec.Event {
	return codec.Event{
		Time: time.Unix(int64(seq), 0).UTC(), Scope: "hook", CorrelationID: fmt.Sprint("session-", (seq-1)/10),
		Detail: map[string]string{"n": fmt.Sprint(seq)}, Payload: fmt.Appendf(nil, "payload %d", seq),
	}
}

// write stores frames first to last, two to a block.
func write(t testing.TB, w *Writer, first, last uint64) {
	t.Helper()
	var frames []flush.Frame
	for seq := first; seq <= last; seq++ {
		e := event(seq)
		payload, err := new(codec.Encoder).Encode(&e)
		must(t, err)
		frames = append(frames, flush.Frame{Seq: seq, Payload: payload})
	}
	for pair := range slices.Chunk(frames, 2) {
		must(t, w.Write(t.Context(), pair))
	}
	must(t, w.Close())
}

// seqs lists what the archive gives, with "x" for each frame that it reports lost.
func seqs(t testing.TB, a Archive, f Filter) string {
	t.Helper()
	var out []string
	for e, err := range a.Events(f) {
		if lost, ok := errors.AsType[*LostError](err); ok {
			out = append(out, slices.Repeat([]string{"x"}, int(lost.Last-lost.First+1))...)
			continue
		}
		want := event(e.Seq)
		want.Seq = e.Seq
		if err != nil || fmt.Sprint(e) != fmt.Sprint(want) {
			t.Fatalf("got %v, %v", e, err)
		}
		out = append(out, fmt.Sprint(e.Seq))
	}
	return strings.Join(out, " ")
}

func segments(a Archive) []string {
	paths, _ := filepath.Glob(filepath.Join(a.Dir, "*.avro"))
	return paths
}

func TestConformance(t *testing.T) {
	flushtest.Run(t, func(t *testing.T) flushtest.Subject {
		a := scratch(t)
		return flushtest.Subject{
			Open: func() flush.Sink {
				w := a.NewWriter(0)
				w.limitBytes = 4096
				t.Cleanup(func() { w.Close() })
				return w
			},
			Stored: func() (events []codec.Event) { // as a container library reads them
				for _, path := range segments(a) {
					content, err := os.ReadFile(path)
					must(t, err)
					reader, err := ocf.NewReader(bytes.NewReader(content))
					for must(t, err); ; {
						var e map[string]any
						err = reader.Decode(&e)
						if errors.Is(err, io.EOF) {
							break
						}
						must(t, err)
						events = append(events, codec.Event{
							Seq: uint64(e["seq"].(int64)), Scope: e["scope"].(string), Name: e["event"].(string), Payload: e["payload"].([]byte),
						})
					}
				}
				return events
			},
		}
	})
}

func TestRestartsAppendToTheNewestSegment(t *testing.T) {
	a := scratch(t)
	for seq := uint64(1); seq <= 20; seq++ {
		write(t, a.NewWriter(0), seq, seq)
	}
	if c, err := a.Contents(); err != nil || c.Segments != 1 || c.Last != 20 || len(c.Summary.Sessions) != 2 {
		t.Fatal(c, err)
	}
}

func TestATornTailSealsItsSegment(t *testing.T) {
	whole := scratch(t)
	write(t, whole.NewWriter(0), 1, 2)
	short, _ := os.ReadFile(segments(whole)[0])
	write(t, whole.NewWriter(0), 3, 4)
	long, _ := os.ReadFile(segments(whole)[0])
	for size := len(short) + 1; size < len(long); size++ {
		a := scratch(t)
		path := a.segmentPath(newPlace(1, 0))
		must(t, errors.Join(os.Mkdir(a.Dir, 0o700), os.WriteFile(path, long[:size], 0o600)))
		before, err := a.Verify(2)
		must(t, err)
		write(t, a.NewWriter(2), 3, 6)
		after, err := a.Verify(6)
		must(t, err)
		if len(before.Problems)+len(after.Problems) > 0 || len(after.Torn) != 1 || after.Frames != 6 {
			t.Fatalf("cut at %d: %+v, then %+v", size, before, after)
		}
		if now, _ := os.ReadFile(path); !bytes.Equal(now, long[:size]) || seqs(t, a, Filter{}) != "1 2 3 4 5 6" {
			t.Fatalf("cut at %d: got %s", size, seqs(t, a, Filter{}))
		}
	}
}

func TestWholeBlocksBehindATearAreNotCountedTwice(t *testing.T) {
	a := scratch(t)
	write(t, a.NewWriter(0), 1, 6)
	r := a.NewReader()
	second, err := r.locate(3)
	must(t, err)
	content, _ := os.ReadFile(segments(a)[0])
	clear(content[second[0].Offset+5:][:20])
	must(t, errors.Join(os.WriteFile(segments(a)[0], content, 0o600), os.RemoveAll(a.IndexDir)))
	r = a.NewReader()
	_, err = r.Read(1)
	must(t, err)
	write(t, a.NewWriter(2), 3, 8)
	if frames, err := r.Read(3); err != nil || frames[0].Lost {
		t.Error("a reader remembered the tear", err)
	}
	if report, _ := a.Verify(8); len(report.Problems) > 0 || seqs(t, a, Filter{}) != "1 2 3 4 5 6 7 8" {
		t.Fatal(report, seqs(t, a, Filter{}))
	}
}

func TestAFlippedByteIsFoundAndCostsAtMostItsBlock(t *testing.T) {
	a := scratch(t)
	write(t, a.NewWriter(0), 1, 6)
	path := segments(a)[0]
	clean, _ := os.ReadFile(path)
	unindexed := a
	unindexed.IndexDir = t.TempDir()
	for at := range clean {
		content := bytes.Clone(clean)
		content[at] ^= 0x04
		must(t, os.WriteFile(path, content, 0o600))
		if report, err := a.Verify(6); err != nil || len(report.Problems) == 0 || !strings.Contains(report.Problems[0].Error(), path) {
			t.Fatalf("byte %d: %+v, %v", at, report, err)
		}
		for _, a := range []Archive{a, unindexed} {
			if got := seqs(t, a, Filter{}); !slices.Contains([]string{"1 2 3 4 5 6", "x x 3 4 5 6", "1 2 x x 5 6", "1 2 3 4 x x", "1 2 3 4"}, got) {
				t.Fatalf("byte %d of %d: got %s", at, len(clean), got)
			}
		}
	}
}

func threeSegments(t *testing.T) Archive {
	a := scratch(t)
	for first := uint64(1); first < 30; first += 10 {
		w := a.NewWriter(0)
		w.limitBytes = 1
		write(t, w, first, first)
		write(t, a.NewWriter(0), first+1, first+9)
	}
	return a
}

func TestAFilterReadsOnlyTheBlocksItNeeds(t *testing.T) {
	a := threeSegments(t)
	for _, path := range segments(a)[:2] { // reading a block of these would report damage
		content, _ := os.ReadFile(path)
		_, length, _ := parseHeader(content)
		clear(content[length:])
		must(t, os.WriteFile(path, content, 0o600))
	}
	for want, f := range map[string]Filter{
		"21 22 23 24 25 26 27 28 29 30": {Session: "session-2"},
		"29 30":                         {From: 29},
		"28 29 30":                      {Since: time.Unix(28, 0)},
		"":                              {Overflow: "none"},
	} {
		if got := seqs(t, a, f); got != want {
			t.Errorf("%+v: got %s", f, got)
		}
	}
}

func TestTheIndexIsOnlyACache(t *testing.T) {
	a := threeSegments(t)
	want, err := a.Contents()
	must(t, errors.Join(err, os.RemoveAll(a.IndexDir)))
	if got, err := a.Contents(); err != nil || fmt.Sprint(got) != fmt.Sprint(want) {
		t.Fatalf("got %v, want %v", got, want)
	}
	write(t, a.NewWriter(30), 31, 31)
	if files, _ := os.ReadDir(a.IndexDir); len(files) != 5 {
		t.Fatalf("rebuilt %v", files)
	}
}

func TestADeletedSegmentIsLoud(t *testing.T) {
	for i := range 3 {
		a := threeSegments(t)
		must(t, os.Remove(segments(a)[i]))
		for _, released := range []uint64{0, 30} {
			if report, _ := a.Verify(released); len(report.Problems) != 1 || !errors.Is(report.Problems[0], ErrMissing) {
				t.Fatalf("segment %d: %+v", i, report)
			}
		}
		write(t, a.NewWriter(30), 31, 31)
		lost, reader := 0, flush.Log{Cold: a.NewReader()}.NewReader(1)
		for seq := uint64(1); seq <= 31; seq++ {
			f, err := reader.Next()
			if f.Lost {
				lost++
			} else if err != nil || f.Seq != seq || !bytes.Equal(f.Event().Payload, event(seq).Payload) {
				t.Fatal(f, err)
			}
		}
		if _, err := reader.Next(); lost != 10 || !errors.Is(err, io.EOF) {
			t.Fatal(lost, err)
		}
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	a, h := scratch(t), newHeader("test")
	h.metadata[keyFormat] = "2"
	h.metadata[keyCheck] = h.check()
	must(t, errors.Join(os.Mkdir(a.Dir, 0o700), os.WriteFile(a.segmentPath(newPlace(1, 0)), h.encode(), 0o600)))
	if _, err := a.NewWriter(0).Position(t.Context()); !errors.Is(err, ErrVersion) {
		t.Fatal(err)
	}
}

var update = flag.Bool("update", false, "write the golden files of the current format version")

func TestGoldenV1(t *testing.T) {
	a := Archive{Dir: "testdata/v1", IndexDir: "testdata/v1", Log: "golden"}
	if *update {
		must(t, os.RemoveAll(a.Dir))
		write(t, a.NewWriter(0), 1, 4)
	}
	s, err := a.openSegment(newPlace(1, 0), os.O_RDONLY)
	must(t, err)
	defer s.file.Close()
	if report, _ := a.Verify(4); len(report.Problems) > 0 || seqs(t, a, Filter{}) != "1 2 3 4" || len(s.readIndex(a.indexPath(s.place, indexSuffix))) != 2 {
		t.Fatal(report)
	}
}

func TestAWriterRefusesAnotherLogsFolder(t *testing.T) {
	a := scratch(t)
	write(t, a.NewWriter(0), 1, 2)
	a.Log = "another"
	w := a.NewWriter(0)
	defer w.Close()
	if _, err := w.Position(t.Context()); err == nil {
		t.Fatal("it went on")
	}
}

func TestBlocksAddedWhileASegmentIsOpenAreNotDamage(t *testing.T) {
	a := scratch(t)
	write(t, a.NewWriter(0), 1, 2)
	s, err := a.openSegment(newPlace(1, 0), os.O_RDONLY)
	must(t, err)
	defer s.file.Close()
	write(t, a.NewWriter(0), 3, 4)
	entries, err := a.entries(s)
	must(t, err)
	_, err = s.eventsOf(&entries[1], new(buffers))
	must(t, err)
}

func TestFillStoresOnlyWhatIsLackingInAnyOrder(t *testing.T) {
	source, a := threeSegments(t), scratch(t)
	var frames []flush.Frame
	for reader := (flush.Log{Cold: source.NewReader()}).NewReader(1); len(frames) < 12; {
		f, err := reader.Next()
		must(t, err)
		frames = append(frames, f)
	}
	for _, step := range [][3]int{{4, 6, 2}, {8, 10, 2}, {4, 6, 0}, {0, 12, 8}} {
		var packed bytes.Buffer
		must(t, Pack(&packed, "test", nil, frames[step[0]:step[1]]))
		_, part, err := Unpack(packed.Bytes())
		must(t, err)
		if _, _, err := Unpack(packed.Bytes()[:packed.Len()-1]); !errors.Is(err, ErrDamaged) {
			t.Fatal(err)
		}
		if stored, err := a.Fill(t.Context(), part); err != nil || stored != step[2] {
			t.Fatal(step, stored, err)
		}
	}
	held, _ := a.Held()
	if report, _ := a.Verify(12); len(report.Problems)+len(report.Torn) > 0 || fmt.Sprint(held) != "[{1 12}]" || seqs(t, a, Filter{}) != "1 2 3 4 5 6 7 8 9 10 11 12" {
		t.Fatal(report, held)
	}
}

func TestBatchesAreKnownAgainAndEventsAreUnchanged(t *testing.T) {
	var frames []flush.Frame
	details := []map[string]string{nil, {"a": "b"}, {detailMore: "1"}, {detailMore: ""}, nil}
	for i, detail := range details {
		payload, err := new(codec.Encoder).Encode(&codec.Event{Time: time.Unix(1, 0), Detail: detail})
		must(t, err)
		frames = append(frames, flush.Frame{Seq: uint64(i + 1), Payload: payload, More: i == 0 || i == 1 || i == 3})
	}
	a := scratch(t)
	w := a.NewWriter(0)
	var packed bytes.Buffer
	must(t, errors.Join(w.Write(t.Context(), frames), w.Close(), Pack(&packed, "test", nil, frames)))
	read, err := a.NewReader().Read(1)
	_, unpacked, unpackErr := Unpack(packed.Bytes())
	must(t, errors.Join(err, unpackErr))
	if !reflect.DeepEqual(read, frames) || !reflect.DeepEqual(unpacked, frames) {
		t.Errorf("got %v and %v, want %v", read, unpacked, frames)
	}
	for e, err := range a.Events(Filter{}) {
		if err != nil || !maps.Equal(e.Detail, details[e.Seq-1]) {
			t.Errorf("got %v, %v", e, err)
		}
	}
}
