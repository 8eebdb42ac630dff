package main

import (
	"net/http"
	"os"
	"strings"
	"testing"
)

// threeObjects returns a machine whose log is in the bucket, and that every detector is quiet about.
func threeObjects(f *fleet, env ...string) *machine {
	m := f.machine(env...)
	for _, event := range []string{"SessionStart", "PostToolUse", "SessionEnd"} {
		m.send(event, "0e5a11ce-0000-4000-8000-000000000001")
		m.reel("flush", "--once")
	}
	m.reel("doctor", "--deep")
	f.machine().reel("doctor", "--bucket", "--deep")
	return m
}

func TestEachFaultInTheBucketIsFoundAndMended(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		harm        func(f *fleet, keys []string)
		local, afar string
	}{
		"a gap":          {func(f *fleet, keys []string) { f.Delete(keys[1]) }, "absence: ", "gap: frames 2 to 2"},
		"a lost start":   {func(f *fleet, keys []string) { f.Delete(keys[0]) }, "absence: ", "gap: frames 1 to 1"},
		"a lost end":     {func(f *fleet, keys []string) { f.Delete(keys[2]) }, "orphan: ", "never ended (0e5a11ce-"},
		"no metadata":    {func(f *fleet, keys []string) { body, _ := f.Get(keys[1]); f.Put(keys[1], body, nil) }, "orphan: ", "no valid metadata"},
		"a flipped byte": {func(f *fleet, keys []string) { body, m := f.Get(keys[1]); body[300]++; f.Put(keys[1], body, m) }, "mismatch: ", "does not match"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFleet(t, noLake)
			m, auditor := threeObjects(f), f.machine("REEL_UPLOAD_RECIPIENTS=")
			c.harm(f, f.Keys())
			m.fails(c.local, "doctor", "--deep")
			m.fails(c.local, "status")
			auditor.fails(c.afar, "doctor", "--bucket", "--deep")
			for range 2 {
				if _, _, status := auditor.try("pull", "-i", f.key); len(auditor.events()) != 2 || (status == 0) != (name == "a lost end") {
					t.Errorf("a pull past the fault gave status %d", status)
				}
			}

			f.SetFault(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				if r.Method == http.MethodDelete || r.Method == http.MethodPut && r.Header.Get("If-None-Match") != "*" {
					t.Errorf("%s %s could destroy an object", r.Method, r.URL)
				}
				next.ServeHTTP(w, r)
			})
			m.reel("doctor", "--deep", "--fix")
			m.reel("status")
			auditor.reel("doctor", "--bucket", "--deep")
			auditor.reel("pull", "-i", f.key)
			if auditor.reel("replay", "--json") != m.reel("replay", "--json") {
				t.Error("the second pull did not complete the log")
			}
			auditor.reel("verify")
		})
	}
}

func TestTheFlusherRunsTheDetectors(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	m := threeObjects(f, "REEL_DOCTOR_INTERVAL=100ms")
	m.start("flush")
	body, metadata := f.Get(f.Keys()[0])
	f.Put(f.Keys()[0], append([]byte{^body[0]}, body[1:]...), metadata)
	m.eventually("the mismatch in status", m.statusHas("mismatch: "))
	f.Put(f.Keys()[0], body, metadata)
	m.eventually("a quiet status", m.statusHas(`"problems":[]`))
}

func TestAnEndedSessionThatIsNotUploaded(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	m := f.machine()
	m.send("SessionStart", "s")
	m.reel("flush", "--once")
	m.fails("never ended (sha256:", "doctor", "--bucket")
	m.reel("doctor", "--bucket", "--quiet-for", "1h")
	m.send("SessionEnd", "s")
	m.reel("doctor")
	m.env = append(m.env, "REEL_DOCTOR_GRACE=1ns")
	m.fails(`absence: session "s" ended`, "doctor")
	m.reel("flush", "--once")
	m.reel("status")
	m.reel("doctor", "--bucket")
}

func TestDoctorProvesTheUploadAtAContainersStart(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	container := f.machine()
	container.reel("install", "claude", "--no-import")
	if got := container.reel("doctor"); !strings.Contains(got, "would succeed") {
		t.Error(got)
	}
	for setting, want := range map[string]string{
		"AWS_SECRET_ACCESS_KEY=wrong": "bad credentials",
		"AWS_ACCESS_KEY_ID=unknown":   "bad credentials",
		"REEL_UPLOAD_URL=s3://absent": "no such bucket",
		"REEL_UPLOAD_URL=bucket":      "s3://BUCKET/PREFIX",
		"REEL_UPLOAD_RECIPIENTS=":     "no plaintext mode",
		"REEL_UPLOAD_RECIPIENTS=me":   "not an age public key",
	} {
		m := f.machine("REEL_UPLOAD_ENDPOINT="+f.Direct, setting)
		m.fails(want, "doctor")
		m.reel("emit", "Event")
		m.fails(want, "flush", "--once")
		m.fails(want, "status")
		if !m.statusHas(`"archived_seq":1`)() || len(f.Keys()) > 0 {
			t.Errorf("%s: the archive waited, or something was uploaded", setting)
		}
	}
	f.SetFault(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		r.Header.Del("If-None-Match")
		next.ServeHTTP(w, r)
	})
	m := f.machine()
	m.reel("emit", "Event")
	m.reel("flush", "--once")
	for _, command := range []string{"status", "doctor"} { // no remedy could clear it, so it is no problem
		if got := m.reel(command); !strings.Contains(got, "ignores If-None-Match") {
			t.Error(got)
		}
	}
}

func TestASessionWhoseTranscriptIsNotAllThereHasNotEnded(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	m := f.machine()
	m.send("SessionStart", "s")
	m.write("s.jsonl", "{}\n")
	must(t, os.RemoveAll(m.path("home/spool/checkpoints")))
	m.write("home/spool/checkpoints", "not a folder")
	m.send("SessionEnd", "s")
	m.reel("flush", "--once")
	m.fails("did not finish 1 transcript", "status")
	m.fails("never ended", "doctor", "--bucket")
	m.reel("doctor", "--bucket", "--since", "2999-01-01")
}
