// Command bench measures Reel beside its peers and prints ratios.
//
// The contenders of a row take turns within one run, so that they meet the same
// noise, and what each wrote is read back.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"text/tabwriter"
)

func main() {
	hook := flag.String("hook", "bin/reel-hook", "the reel-hook program")
	empty := flag.String("empty", "bin/bench/empty", "an empty Go program")
	reel := flag.String("reel", "bin/reel", "the reel program, with reel-sql beside it")
	duck := flag.String("duck", "bin/bench/duck", "a plain DuckDB")
	flag.Parse()
	if err := run(*hook, *empty, *reel, *duck); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(hook, empty, reel, duck string) error {
	dir, err := os.MkdirTemp("", "reel-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	fmt.Printf("%s %s/%s, %d cores. Medians, with the middle half in brackets.\n\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "WORK\tREEL\tPEER\tPEER'S TIME\tREEL / PEER")
	row, err := hookRow(dir, hook, empty)
	if err != nil {
		return err
	}
	fmt.Fprintln(w, row)
	for _, payloadBytes := range []int{128, 1 << 10, 16 << 10} {
		if row, err = appendRow(dir, payloadBytes); err != nil {
			return err
		}
		fmt.Fprintln(w, row)
	}
	rows, err := queryRows(dir, reel, duck, filepath.Join(os.Getenv("REEL_TESTDATA"), "corpus"))
	for _, row := range rows {
		fmt.Fprintln(w, row)
	}
	return errors.Join(err, w.Flush())
}
