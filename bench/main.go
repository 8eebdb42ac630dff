// Command bench measures Reel beside its peers. It runs on Linux, and docs/performance.md gives the method.
//
// The contenders of a row take turns within one run, so that they meet the same
// noise, and what each wrote is read back. A missed bar is a result and not an error.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime/pprof"
	"slices"
	"syscall"
	"time"

	"github.com/reel/reel/bench/report"
)

type options struct {
	only, peers             regexp.Regexp
	quick, list             bool
	bin, out, keep, publish string
	profile                 string
}

func parseFlags() (o options) {
	all := regexp.MustCompile("")
	flag.TextVar(&o.only, "only", all, "run the benchmarks whose names match this `regexp`")
	flag.TextVar(&o.peers, "peers", all, "leave out the peers whose names do not match this `regexp`, but for those that a bar names")
	flag.BoolVar(&o.list, "list", false, "print the names of the benchmarks")
	flag.BoolVar(&o.quick, "quick", false, "do little work, only to show that every row runs")
	flag.StringVar(&o.bin, "bin", "bin", "the `folder` that make builds into")
	flag.StringVar(&o.out, "out", "bin/bench/results", "the `folder` for the JSON, the table and the charts")
	flag.StringVar(&o.keep, "keep", "", "keep the homes with a long history in this `folder`, and use those that are there")
	flag.StringVar(&o.publish, "publish", "", "replace the figures in this Markdown `page`")
	flag.StringVar(&o.profile, "profile", "", "write a CPU profile of the harness's own process to this `file`")
	flag.Parse()
	return o
}

func main() {
	log.SetFlags(0)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := profiled(ctx, parseFlags())
	stop()
	if err != nil {
		log.Fatal("bench: ", err)
	}
}

func profiled(ctx context.Context, o options) error {
	if o.profile != "" {
		f, err := os.Create(o.profile)
		if err != nil {
			return err
		}
		defer f.Close()
		if err := pprof.StartCPUProfile(f); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	return run(ctx, o)
}

func run(ctx context.Context, o options) error {
	chosen := slices.DeleteFunc(benchmarks(), func(b benchmark) bool { return !o.only.MatchString(b.name) })
	if len(chosen) == 0 {
		return fmt.Errorf("no benchmark matches %q; -list names them", &o.only)
	}
	if o.publish != "" && (o.quick || o.peers.String() != "") {
		return errors.New("-publish is for whole rows, without -quick or -peers")
	}
	if o.list {
		for _, b := range chosen {
			fmt.Println(b.name)
		}
		return nil
	}
	scratch, err := os.MkdirTemp("", "reel-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	h, err := newHarness(ctx, o, scratch)
	if err != nil {
		return err
	}
	fmt.Printf("%v\n\n", h.results.Machine)
	for i := 0; i < len(chosen) && ctx.Err() == nil; i++ {
		err = errors.Join(err, h.runOne(chosen[i], filepath.Join(scratch, fmt.Sprint(i))))
	}
	err = errors.Join(err, ctx.Err(), h.results.Write(o.out))
	if err != nil || o.publish == "" {
		return err
	}
	if len(chosen) < len(benchmarks()) {
		return h.results.Amend(o.publish)
	}
	return h.results.Publish(o.publish)
}

// runOne gives the benchmark a folder of its own, and leaves the disk idle for the next.
func (h *harness) runOne(b benchmark, dir string) error {
	began := time.Now()
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	h.dir = dir
	rows, err := b.run(h)
	if missing, ok := errors.AsType[missingError](err); ok && !inCI() {
		rows, err = []report.Row{{Work: "not measured", Series: []report.Series{{Name: "Reel", Skipped: missing.Error()}}}}, nil
	}
	err = errors.Join(err, os.RemoveAll(dir), settle(filepath.Dir(dir)))
	if err != nil {
		fmt.Printf("%s failed.\n\n", b.name)
		return fmt.Errorf("%s: %w", b.name, err)
	}
	for _, row := range rows {
		row.Name = filepath.Join(b.name, row.Name)
		h.results.Rows = append(h.results.Rows, row)
		fmt.Print(&row)
	}
	fmt.Printf("(%v)\n\n", time.Since(began).Round(100*time.Millisecond))
	return nil
}
