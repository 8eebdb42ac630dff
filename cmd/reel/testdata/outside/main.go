// Command outside appends its arguments to a ring, takes one frame through a
// cursor, and exits without closing anything.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/reel/reel/cursor"
	"github.com/reel/reel/ring"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func main() {
	r := must(ring.Open(os.Args[1], ring.Options{SizeBytes: 1 << 20}))
	c := must(cursor.Open(r, "outside", cursor.Options{}))
	for _, word := range os.Args[2:] {
		must(r.Append([]byte(word)))
	}
	frame := must(c.Next(context.Background()))
	fmt.Printf("%d %s\n", frame.Seq, frame.Payload)
	must(0, c.Commit(frame.Seq))
}
