package emit_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/daemon"
	"github.com/reel/reel/internal/record/emit"
)

const ringBytes = 1 << 20

// run returns the numbers that an emitter has printed in a new home, and the payloads that are recorded there.
func run(t *testing.T, use func(*emit.Emitter) error) (printed string, payloads []string, err error) {
	t.Setenv("HOME", t.TempDir())
	f := &daemon.Flusher{Home: config.Home(t.TempDir()), Warn: func(err error) { t.Error(err) }}
	f.Settings, _ = f.Home.Settings()
	f.Settings.Ring.Size.Bytes = ringBytes
	w, err := f.Writer(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer w.Ring.Close()
	var output strings.Builder
	emitErr := use(&emit.Emitter{Writer: w, Store: f.Store(), Event: codec.Event{Scope: "test", Name: "Event"}, Output: &output})
	view, err := f.View()
	if err != nil {
		t.Fatal(err)
	}
	defer view.Close()
	for e, err := range view.Logs[0].Events(archive.Filter{}) {
		if err != nil {
			t.Fatal(err)
		}
		payloads = append(payloads, string(e.Payload))
	}
	return output.String(), payloads, emitErr
}

func TestEachLineIsAnEvent(t *testing.T) {
	overRing := strings.Repeat("x", ringBytes)
	for name, c := range map[string]struct {
		input, printed string
		payloads       []string
		refused        bool
	}{
		"no input":               {},
		"no last line end":       {input: "a\nb", printed: "1\n2\n", payloads: []string{"a", "b"}},
		"empty lines":            {input: "\na\n\r\n\n", printed: "1\n", payloads: []string{"a"}},
		"from Windows":           {input: "\ufeffa\r\n\ufeffb\r\n", printed: "1\n2\n", payloads: []string{"a", "\ufeffb"}},
		"UTF-16":                 {input: "\xff\xfea\x00\n\x00", refused: true},
		"too large for the ring": {input: "a\n" + overRing + "\nb\n", printed: "1\n2\n3\n", payloads: []string{"a", overRing, "b"}},
	} {
		t.Run(name, func(t *testing.T) {
			printed, payloads, err := run(t, func(em *emit.Emitter) error { return em.Lines(iotest.HalfReader(strings.NewReader(c.input))) })
			if printed != c.printed || !slices.Equal(payloads, c.payloads) || (err != nil) != c.refused {
				t.Errorf("printed %q for %.20q: %v", printed, payloads, err)
			}
		})
	}
}

func TestOneTakesAllOfItsInput(t *testing.T) {
	printed, payloads, err := run(t, func(em *emit.Emitter) error { return em.One(strings.NewReader("a\nb\n"), 0) })
	if printed != "1\n" || !slices.Equal(payloads, []string{"a\nb\n"}) || err != nil {
		t.Errorf("printed %q for %q: %v", printed, payloads, err)
	}
}

func TestAPayloadOverTheLimitIsRefusedUnread(t *testing.T) {
	unread := iotest.ErrReader(errors.New("it was read"))
	printed, payloads, err := run(t, func(em *emit.Emitter) error { return em.One(unread, codec.MaxPayloadBytes+1) })
	if printed != "" || payloads != nil || !errors.Is(err, emit.ErrTooLarge) {
		t.Errorf("printed %q for %q: %v", printed, payloads, err)
	}
}
