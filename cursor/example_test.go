package cursor_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/reel/reel/cursor"
	"github.com/reel/reel/ring"
)

// Each run takes up where the last one committed.
func Example() {
	dir, err := os.MkdirTemp("", "cursor")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(dir)

	r, err := ring.Open(filepath.Join(dir, "ring"), ring.Options{SizeBytes: 1 << 20})
	if err != nil {
		log.Panic(err)
	}
	defer r.Close()
	if _, err := r.AppendBatch([][]byte{[]byte("first"), []byte("second")}); err != nil {
		log.Panic(err)
	}

	run := func() error {
		c, err := cursor.Open(r, "printer", cursor.Options{})
		if err != nil {
			return err
		}
		defer c.Close()
		frame, err := c.Next(context.Background())
		if err != nil {
			return err
		}
		fmt.Printf("%d %s\n", frame.Seq, frame.Payload)
		return c.Commit(frame.Seq)
	}
	for range 2 {
		if err := run(); err != nil {
			log.Panic(err)
		}
	}
	// Output:
	// 1 first
	// 2 second
}
