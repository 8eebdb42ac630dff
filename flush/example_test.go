package flush_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/reel/reel/flush"
	"github.com/reel/reel/ring"
)

// printer cannot say what it has printed, so its cursor does.
type printer struct{}

func (printer) Position(context.Context) (uint64, error) { return 0, flush.ErrNoPosition }

func (printer) Write(_ context.Context, frames []flush.Frame) error {
	for _, f := range frames {
		fmt.Printf("%d %s\n", f.Seq, f.Payload)
	}
	return nil
}

func Example() {
	dir, err := os.MkdirTemp("", "flush")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(dir)
	r, err := ring.Open(filepath.Join(dir, "ring"), ring.Options{SizeBytes: 1 << 20})
	if err != nil {
		log.Panic(err)
	}
	defer r.Close()

	for _, word := range []string{"before", "after"} {
		if _, err := r.Append([]byte(word + " a restart")); err != nil {
			log.Panic(err)
		}
		loop, err := flush.Open(flush.Log{Ring: r}, "printer", printer{}, flush.Options{})
		if err != nil {
			log.Panic(err)
		}
		if err := loop.Flush(context.Background()); err != nil { // or Run, to keep going
			log.Panic(err)
		}
		loop.Close()
	}
	// Output:
	// 1 before a restart
	// 2 after a restart
}
