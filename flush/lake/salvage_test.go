package lake

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/reel/reel/codec"
)

func TestCopiesAreExactWhetherInlinedOrInAFile(t *testing.T) {
	l := Lake(t.TempDir())
	awkward := map[string]string{"": "", "a'b": `"{x=y, z}" \`, "NULL": "null", "two words": " line\nbreak\x00", "é": "日本"}
	frames := framesOf(t, 1,
		codec.Event{Time: time.UnixMicro(1_772_355_723_123_456), Scope: "s", Name: "n", CorrelationID: "c\x00d", Handle: "h", ActorKind: "user",
			DunbarLayer: -5, AlarmImmediate: true, Detail: maps.Clone(awkward), Payload: []byte("\xff\x00bytes")},
		codec.Event{Time: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)},
		codec.Event{},
	)
	must(t, Sink{Lake: l, Log: "log"}.Write(t.Context(), frames))
	for _, place := range []string{"inlined", "in a file"} {
		count := 0
		for c, err := range l.Copies(t.Context(), func(string, uint64) bool { return true }) {
			must(t, err)
			count++
			if got, want := c.Event(), frames[c.Seq-1].Event(); c.Log != "log" || !reflect.DeepEqual(got, want) {
				t.Errorf("%s: got %+v, want %+v", place, got, want)
			}
		}
		if count != len(frames) {
			t.Errorf("%s: %d copies", place, count)
		}
		_, err := l.Compact(t.Context())
		must(t, err)
	}
}

func TestAChangedByteInAnInlinedRowIsNoCopy(t *testing.T) {
	l := Lake(t.TempDir())
	frames := framesOf(t, 1, codec.Event{Payload: []byte("the first payload")}, codec.Event{Payload: []byte("the second payload")})
	must(t, Sink{Lake: l, Log: "log"}.Write(t.Context(), frames))
	path := filepath.Join(string(l), "catalog.sqlite")
	catalog, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(path, bytes.ReplaceAll(catalog, []byte("first payload"), []byte("fir5t payload")), 0o600))

	var seqs []uint64
	var damage error
	for c, err := range l.Copies(t.Context(), func(string, uint64) bool { return true }) {
		if err != nil {
			damage = err
			continue
		}
		seqs = append(seqs, c.Seq)
	}
	if !slices.Equal(seqs, []uint64{2}) || damage == nil {
		t.Errorf("the copies are of frames %v, with the error %v", seqs, damage)
	}
	if l.Check(t.Context(), true) == nil {
		t.Error("the lake passes its check")
	}
}
