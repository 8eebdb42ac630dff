// Package remote joins the bucket in the settings to the store's logs.
//
// What the store knows of a bucket is in uploads/DESTINATION/: a ledger for each
// log, and whether the bucket honours conditional writes.
package remote

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"filippo.io/age"
	"github.com/cespare/xxhash/v2"

	"github.com/reel/reel/flush/upload"
	"github.com/reel/reel/internal/home"
	"github.com/reel/reel/internal/store"
	"github.com/reel/reel/ring/durable"
)

// probeLimit keeps a container from waiting long at its start.
const probeLimit = 15 * time.Second

// ErrNone reports settings with no bucket.
var ErrNone = errors.New("no bucket is set; set upload.url in config.toml, or REEL_UPLOAD_URL")

// Remote is the bucket of one home.
type Remote struct {
	*upload.Bucket
	State
	keys []string
	home home.Home
}

// State is the folder of what the store knows of a bucket. Reading it needs no network.
type State string

// StateOf returns the state for the bucket in the settings.
func StateOf(s store.Store, settings home.Upload) State {
	destination := strings.TrimRight(settings.Endpoint, "/") + " " + strings.TrimRight(settings.URL, "/")
	return State(filepath.Join(string(s), "uploads", fmt.Sprintf("%016x", xxhash.Sum64String(destination))))
}

// Open makes no request.
func Open(ctx context.Context, s store.Store, settings home.Upload) (*Remote, error) {
	if settings.URL == "" {
		return nil, ErrNone
	}
	bucket, err := upload.Open(ctx, upload.Config{URL: settings.URL, Endpoint: settings.Endpoint, Region: settings.Region})
	if err != nil {
		return nil, err
	}
	return &Remote{Bucket: bucket, State: StateOf(s, settings), keys: settings.Recipients, home: home.Home(filepath.Dir(string(s)))}, nil
}

func (s State) ledger(log store.Log) upload.Ledger {
	return upload.Ledger(filepath.Join(string(s), log.ID+".jsonl"))
}

// Receipts returns the objects that a log's frames are known to be in.
func (s State) Receipts(log store.Log) ([]upload.Receipt, error) {
	return s.ledger(log).Receipts(log.First)
}

func (s State) conditionalPath() string { return filepath.Join(string(s), "conditional") }

// Unconditional reports whether the bucket has been seen to overwrite.
func (s State) Unconditional() bool {
	text, _ := os.ReadFile(s.conditionalPath())
	return string(text) == strconv.FormatBool(false)
}

func (s State) noteConditional(honoured bool) error {
	if err := durable.MkdirAll(string(s)); err != nil {
		return err
	}
	return os.WriteFile(s.conditionalPath(), []byte(strconv.FormatBool(honoured)), 0o600)
}

func (r *Remote) recipients() ([]age.Recipient, error) { return upload.ParseRecipients(r.keys) }

// Sink returns the sink for a log. It tells warn if the bucket turns out to overwrite.
func (r *Remote) Sink(log store.Log, warn func(error)) (*upload.Sink, error) {
	recipients, err := r.recipients()
	if err != nil {
		return nil, err
	}
	host, _ := os.Hostname()
	options := upload.Options{
		Log: log.Frames(), ID: log.ID, ForkedFrom: log.ForkedFrom, Recipients: recipients, Ledger: r.ledger(log), Origin: host + ":" + log.Spool,
		Withhold: (&screen{home: r.home, log: log, began: map[string]string{}}).excluded,
	}
	if _, err := os.Stat(r.conditionalPath()); err != nil {
		options.Conditional = func(honoured bool) {
			if err := r.noteConditional(honoured); err != nil {
				warn(err)
			}
			if !honoured {
				warn(fmt.Errorf("%s: %w", r.URL(""), upload.ErrUnconditional))
			}
		}
	}
	return r.NewSink(options)
}

// Prove checks that an upload would succeed now.
func (r *Remote) Prove(ctx context.Context) error {
	recipients, err := r.recipients()
	if err != nil {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, probeLimit)
	defer cancel()
	if err = r.Probe(limited, recipients); errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%s: the store did not answer within %v", r.URL(""), probeLimit)
	} else if err != nil && !errors.Is(err, upload.ErrUnconditional) {
		return err
	}
	return r.noteConditional(err == nil) // the status reports a store that overwrites
}
