package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"

	"github.com/mattn/go-sqlite3"
	"golang.org/x/sys/unix"

	"github.com/reel/reel/bench/report"
)

// harness is what the benchmarks of one run share.
type harness struct {
	ctx       context.Context
	quick     bool
	peers     *regexp.Regexp
	bin       string
	corpus    string
	kept      string // holds what outlasts one benchmark
	dir       string // is the current benchmark's
	results   report.Report
	templates []template // are the corpus as a history needs it, once read
}

func newHarness(ctx context.Context, o options, scratch string) (*harness, error) {
	bin, binErr := filepath.Abs(o.bin)
	kept, keptErr := filepath.Abs(cmp.Or(o.keep, scratch))
	corpus, corpusErr := filepath.Abs(filepath.Join(os.Getenv("REEL_TESTDATA"), "corpus"))
	machine := report.ThisMachine(scratch)
	machine.Versions["SQLite"], _, _ = sqlite3.Version()
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range build.Deps {
			if slices.Contains([]string{"wal", "bigqueue"}, path.Base(module.Path)) || path.Base(path.Dir(module.Path)) == "nats-server" {
				machine.Versions[module.Path] = module.Version
			}
		}
	}
	return &harness{
		ctx: ctx, quick: o.quick, peers: &o.peers, bin: bin, corpus: corpus, kept: kept,
		results: report.Report{Machine: machine, Quick: o.quick},
	}, errors.Join(binErr, keptErr, corpusErr)
}

// pick returns an amount of work.
func pick[T any](h *harness, full, quick T) T {
	if h.quick {
		return quick
	}
	return full
}

// missingError names a program or data that this machine lacks.
type missingError string

func (e missingError) Error() string { return "needs " + string(e) }

func inCI() bool { return os.Getenv("CI") == "true" }

// settle writes out what the set-up left dirty, so that no contender pays for it.
func settle(dir string) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer f.Close()
	return unix.Syncfs(int(f.Fd()))
}
