package archive

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/twmb/avro/ocf"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/flush"
	"github.com/reel/reel/flush/internal/pack"
	"github.com/reel/reel/ring/durable"
)

const (
	// looseFrames, two to a block, are enough to repack.
	looseFrames = 2 * minLooseBytes / blockWeightBytes
	noLimit     = 1 << 40
)

func repack(t *testing.T, a Archive, limitBytes int64) int64 {
	t.Helper()
	made, err := a.Repack(t.Context(), limitBytes)
	must(t, err)
	return made
}

func countBlocks(t *testing.T, a Archive) (blocks int) {
	t.Helper()
	must(t, a.walk(0, func(s *segment) (bool, error) {
		blocks += len(a.indexed(s))
		return true, nil
	}))
	return blocks
}

func wantSound(t *testing.T, a Archive, last uint64) {
	t.Helper()
	report, err := a.Verify(last)
	must(t, errors.Join(append(report.Problems, err)...))
	if report.Frames != last {
		t.Fatalf("the archive has %d frames, not %d", report.Frames, last)
	}
}

func TestRepackChangesNoEvent(t *testing.T) {
	a := scratch(t)
	w := a.NewWriter(0)
	write(t, w, 1, looseFrames)
	reader := a.NewReader()
	_, err := reader.Read(1)
	must(t, err)
	filters := []Filter{{}, {Session: "session-3"}, {From: 77}}
	var want []string
	for _, f := range filters {
		want = append(want, seqs(t, a, f))
	}
	before, err := a.Contents()
	must(t, err)

	if repack(t, a, noLimit) == 0 || countBlocks(t, a) != 1 {
		t.Fatalf("there are %d blocks", countBlocks(t, a))
	}
	for i, f := range filters {
		if got := seqs(t, a, f); got != want[i] {
			t.Errorf("%+v picks %s", f, got)
		}
	}
	after, err := a.Contents()
	must(t, err)
	if fmt.Sprint(after.Summary.Sessions) != fmt.Sprint(before.Summary.Sessions) || after.SizeBytes >= before.SizeBytes/2 {
		t.Errorf("%+v became %+v", before, after)
	}
	if frames, err := reader.Read(5); err != nil || frames[0].Seq != 5 || frames[0].Lost {
		t.Errorf("a reader from before got %v, %v", frames, err)
	}
	if repack(t, a, noLimit) != 0 {
		t.Error("it was repacked twice")
	}

	write(t, w, looseFrames+1, 2*looseFrames)
	repack(t, a, noLimit)
	wantSound(t, a, 2*looseFrames)
	if blocks := countBlocks(t, a); blocks != 1 {
		t.Errorf("a small tight block was not joined: there are %d", blocks)
	}
	content, err := os.ReadFile(segments(a)[0])
	must(t, err)
	container, err := ocf.NewReader(bytes.NewReader(content))
	for read := 0; !errors.Is(err, io.EOF); read++ {
		must(t, err)
		err = container.Decode(new(map[string]any))
		if err != nil && read != 2*looseFrames {
			t.Fatalf("a container library read %d events: %v", read, err)
		}
	}
}

func TestRepackLeavesDamageAsItIs(t *testing.T) {
	a := scratch(t)
	write(t, a.NewWriter(0), 1, looseFrames)
	path := segments(a)[0]
	sound, err := os.ReadFile(path)
	must(t, err)
	flipped := bytes.Clone(sound)
	flipped[len(flipped)/2] ^= 1
	for name, content := range map[string][]byte{"a flipped bit": flipped, "a torn tail": sound[:len(sound)-5], "junk": append(bytes.Clone(sound), 1)} {
		must(t, os.WriteFile(path, content, 0o600))
		repack(t, a, noLimit)
		now, err := os.ReadFile(path)
		must(t, err)
		left, _ := filepath.Glob(filepath.Join(a.Dir, durable.TempPrefix+"*"))
		if !bytes.Equal(now, content) || len(left) > 0 {
			t.Errorf("a segment with %s was changed, or %q left", name, left)
		}
	}
}

// whileRepacking calls meanwhile once a repacking has let go of the folder's lock, and waits for its packer.
func whileRepacking(t *testing.T, a Archive, meanwhile func()) {
	t.Helper()
	held, err := pack.TakeTight(t.Context())
	must(t, err)
	done := make(chan error)
	go func() {
		_, err := a.Repack(t.Context(), noLimit)
		done <- err
	}()
	for begun := []string(nil); len(begun) == 0; {
		begun, _ = filepath.Glob(filepath.Join(a.Dir, durable.TempPrefix+"*"))
	}
	meanwhile()
	held.Release()
	must(t, <-done)
}

func TestRepackKeepsWhatIsWrittenMeanwhile(t *testing.T) {
	a := scratch(t)
	write(t, a.NewWriter(0), 1, looseFrames)
	w := a.NewWriter(0)
	_, err := w.Position(t.Context())
	must(t, err)
	whileRepacking(t, a, func() { write(t, w, looseFrames+1, looseFrames+4) })
	if blocks := countBlocks(t, a); blocks != 3 {
		t.Errorf("there are %d blocks", blocks)
	}
	write(t, w, looseFrames+5, looseFrames+6)
	wantSound(t, a, looseFrames+6)
}

func TestRepackDoesNotUndoAReplacement(t *testing.T) {
	a := scratch(t)
	write(t, a.NewWriter(0), 1, looseFrames)
	parts, err := a.Parts(0)
	must(t, err)
	whileRepacking(t, a, func() {
		must(t, a.Replace(t.Context(), parts[0], Edit{Within: Range{First: 1, Last: 1}, Change: func(frames []flush.Frame) error {
			frames[0] = flush.Frame{Seq: 1, Lost: true}
			return nil
		}}))
	})
	for e, err := range a.Events(Filter{}) {
		if err != nil || e.Name != flush.Tombstone {
			t.Errorf("the first event is %v, %v", e, err)
		}
		break
	}
}

func writePayloads(t *testing.T, a Archive, payloads ...[]byte) {
	t.Helper()
	w := a.NewWriter(0)
	defer w.Close()
	for i, payload := range payloads {
		frame, err := new(codec.Encoder).Encode(&codec.Event{Time: event(1).Time, Payload: payload})
		must(t, err)
		must(t, w.Write(t.Context(), []flush.Frame{{Seq: uint64(i + 1), Payload: frame}}))
	}
}

func TestARepeatedImageCostsItsSizeOnce(t *testing.T) {
	a := scratch(t)
	image := make([]byte, 3<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(image)
	writePayloads(t, a, image, image, image, image, image)
	repack(t, a, noLimit)
	wantSound(t, a, 5)
	contents, err := a.Contents()
	if err != nil || contents.SizeBytes > int64(len(image))*11/10 {
		t.Errorf("the archive has %d bytes: %v", contents.SizeBytes, err)
	}
}

func TestRepackGoesOnWhereItStopped(t *testing.T) {
	a := scratch(t)
	w := a.NewWriter(0)
	w.limitBytes = 1
	for seq := uint64(1); seq <= 3; seq++ {
		payload := make([]byte, minLooseBytes)
		_, _ = rand.NewChaCha8([32]byte{byte(seq)}).Read(payload)
		frame, err := new(codec.Encoder).Encode(&codec.Event{Time: event(1).Time, Payload: payload})
		must(t, errors.Join(err, w.Write(t.Context(), []flush.Frame{{Seq: seq, Payload: frame}})))
	}
	must(t, w.Close())
	rounds := 0
	for repack(t, a, 1) > 0 {
		rounds++
	}
	wantSound(t, a, 3)
	marks, _ := filepath.Glob(filepath.Join(a.IndexDir, "*"+packedSuffix))
	if rounds != 3 || len(marks) != 2 {
		t.Errorf("three segments took %d rounds, and %d are marked as done", rounds, len(marks))
	}
}

func TestRepackDoesNotBringBackADeletedArchive(t *testing.T) {
	a := scratch(t)
	write(t, a.NewWriter(0), 1, looseFrames)
	root := filepath.Dir(a.Dir)
	whileRepacking(t, a, func() { must(t, os.RemoveAll(root)) })
	if _, err := os.Stat(root); err == nil {
		t.Error("it is there again")
	}
}
