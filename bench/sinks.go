package main

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

// withEverySink gives use a home whose upload and Loki go to stand-ins on loopback,
// and a flusher that runs in it. Afterwards every sink must have every frame.
func (h *harness) withEverySink(use func(in home, flusherPID int) error) error {
	const bucket = "bucket"
	objects, pushes := s3mem.New(), new(atomic.Int64)
	s3 := httptest.NewServer(gofakes3.New(objects).Server())
	defer s3.Close()
	loki := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if n, _ := io.Copy(io.Discard, r.Body); n > 0 {
			pushes.Add(1)
		}
		w.WriteHeader(http.StatusNoContent)
	}))
	defer loki.Close()
	in := h.home("home")
	keygen := in.reel("keygen", "-o", filepath.Join(h.dir, "key"))
	keygen.Stderr = nil // it gives advice
	recipient, err := keygen.Output()
	in.settings = []string{
		"REEL_UPLOAD_URL=s3://" + bucket, "REEL_UPLOAD_ENDPOINT=" + s3.URL, "REEL_UPLOAD_RECIPIENTS=" + string(recipient), "REEL_LOKI_URL=" + loki.URL,
		"AWS_ACCESS_KEY_ID=bench", "AWS_SECRET_ACCESS_KEY=bench", "AWS_EC2_METADATA_DISABLED=true",
	}
	if err := errors.Join(err, objects.CreateBucket(bucket), in.do("emit", "Started")); err != nil {
		return err
	}
	if err := in.withFlusher(use); err != nil {
		return err
	}
	listing, err := objects.ListBucket(bucket, nil, gofakes3.ListBucketPage{})
	if err == nil && (len(listing.Contents) == 0 || pushes.Load() == 0) {
		err = errors.New("the bucket or Loki was sent nothing")
	}
	return errors.Join(err, in.caughtUp())
}

func (h home) withFlusher(use func(home, int) error) (err error) {
	flusher := h.reel("flush")
	if err := flusher.Start(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, flusher.Process.Signal(syscall.SIGTERM), flusher.Wait()) }()
	for deadline := time.Now().Add(readPatience); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		text, _ := h.reel("status", "--json").Output() // it exits 1 for a home that is still empty
		s, err := parseStatus(text)
		if err != nil {
			return err
		}
		if s.Spools[0].FlusherRunning {
			return use(h, flusher.Process.Pid)
		}
	}
	return errors.New("the flusher did not start")
}

// record imports the folder, and waits for the running flusher to give it to every sink.
func (h home) record(dir string) error {
	return errors.Join(h.do("import", dir), h.do("flush", "--once"))
}
