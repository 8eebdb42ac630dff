package doctor_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/internal/config"
	"github.com/reel/reel/internal/daemon"
	"github.com/reel/reel/internal/doctor"
	"github.com/reel/reel/internal/spool"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newHome returns the flusher of a home that has archived one session, and has another in its ring.
func newHome(t *testing.T) *daemon.Flusher {
	t.Setenv("HOME", t.TempDir())
	f := &daemon.Flusher{Home: config.Home(t.TempDir()), Warn: func(err error) { t.Error("warning:", err) }}
	must(t, os.WriteFile(f.Home.Config(), []byte("[ring]\nsize = \"1MiB\"\n[lake]\nenabled = false\n"), 0o600))
	f.Settings, _ = f.Home.Settings()
	w, err := f.Writer(t.Context())
	must(t, err)
	defer w.Ring.Close()
	for _, session := range []string{"archived", "recent"} {
		must(t, w.Drain())
		_, err := w.Append(&codec.Event{Time: time.Now(), Scope: "test", Name: "Event", CorrelationID: session})
		must(t, err)
	}
	return f
}

func readStatus(t *testing.T, f *daemon.Flusher) *doctor.Status {
	view, err := f.View()
	must(t, err)
	defer view.Close()
	return doctor.ReadStatus(f.Home, f.Settings, view)
}

func verify(t *testing.T, f *daemon.Flusher) *doctor.Verification {
	view, err := f.View()
	must(t, err)
	defer view.Close()
	return doctor.Verify(f.Store(), view)
}

func examine(t *testing.T, f *daemon.Flusher, options doctor.Options) *doctor.Diagnosis {
	diagnosis, err := doctor.Doctor{Home: f.Home, Settings: f.Settings, Flusher: f, Warn: f.Warn}.Examine(t.Context(), options)
	must(t, err)
	return diagnosis
}

// wantProblem takes "" for none at all.
func wantProblem(t *testing.T, check string, findings doctor.Findings, want string) {
	t.Helper()
	got := strings.Join(findings.Problems().Strings(), "\n")
	if !strings.Contains(got, want) || want == "" && got != "" {
		t.Errorf("%s: got %q, want %q", check, got, want)
	}
}

func TestASoundHomeIsCountedAndHasNoProblem(t *testing.T) {
	f := newHome(t)
	status := readStatus(t, f)
	wantProblem(t, "status", status.Findings, "")
	var text strings.Builder
	must(t, status.Print(&text))
	words := strings.Join(strings.Fields(text.String()), " ")
	for _, want := range []string{"Sessions 2 recorded", "Archive 1 event, 0 lost", "archive 1 event behind"} {
		if !strings.Contains(words, want) {
			t.Errorf("no %q in\n%s", want, &text)
		}
	}
	verified := verify(t, f)
	wantProblem(t, "verify", verified.Findings, "")
	if verified.ArchivedFrames != 1 || verified.RingFrames != 1 {
		t.Errorf("%+v", verified)
	}
	wantProblem(t, "doctor", examine(t, f, doctor.Options{Deep: true}).Findings, "")
}

func TestEachProblemIsNamedAndItsRemedyClearsIt(t *testing.T) {
	for name, c := range map[string]struct {
		harm           func(f *daemon.Flusher, own spool.Spool) error
		status, verify string
		remedy         doctor.Options
	}{
		"a dropped event": {
			harm:   func(_ *daemon.Flusher, own spool.Spool) error { return own.NoteDropped(codec.ErrTooLarge) },
			status: `dropped 1 event (too-large); once the cause is gone, run "reel doctor --accept-loss"`,
			remedy: doctor.Options{AcceptLoss: true},
		},
		"a sink that failed": {
			harm: func(_ *daemon.Flusher, own spool.Spool) error {
				own.Report(spool.EpitaphCursor, errors.New("no room"))
				return nil
			},
			status: "last attempt failed: no room",
			remedy: doctor.Options{Fix: true},
		},
		"a deleted segment": {
			harm: func(f *daemon.Flusher, _ spool.Spool) error {
				segments, err := filepath.Glob(filepath.Join(f.Home.Store(), "archive", "*", "*"))
				return errors.Join(err, os.Remove(segments[0]))
			},
			status: "session archived may be incomplete",
			verify: "missing",
			remedy: doctor.Options{AcceptLoss: true},
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newHome(t)
			must(t, c.harm(f, f.Spools()[0]))
			wantProblem(t, "status", readStatus(t, f).Findings, c.status)
			wantProblem(t, "verify", verify(t, f).Findings, c.verify)
			wantProblem(t, "doctor", examine(t, f, doctor.Options{}).Findings, c.status)

			wantProblem(t, "the remedy", examine(t, f, c.remedy).Findings, "")
			wantProblem(t, "status after it", readStatus(t, f).Findings, "")
			wantProblem(t, "verify after it", verify(t, f).Findings, "")
		})
	}
}
