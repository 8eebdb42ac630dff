package ring_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/reel/reel/ring"
)

func Example() {
	dir, err := os.MkdirTemp("", "ring")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(dir)

	r, err := ring.Open(filepath.Join(dir, "ring"), ring.Options{SizeBytes: 1 << 20})
	if err != nil {
		log.Panic(err)
	}
	defer r.Close()

	if _, err := r.AppendBatch([][]byte{[]byte("call"), []byte("result")}); err != nil {
		log.Panic(err)
	}
	if err := r.Sync(); err != nil {
		log.Panic(err)
	}

	for frame, err := range r.Frames(0) {
		if err != nil {
			log.Panic(err)
		}
		fmt.Printf("%d %s\n", frame.Seq, frame.Payload)
	}
	// Output:
	// 1 call
	// 2 result
}
