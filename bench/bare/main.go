//go:debug updatemaxprocs=0
//go:debug decoratemappings=0

// Command bare is the least that a hook can do with a ring: it appends its input, unread, to the one that its argument names.
package main

import (
	"io"
	"os"

	"github.com/reel/reel/ring"
)

func main() {
	input, err := io.ReadAll(os.Stdin)
	if err != nil {
		panic(err)
	}
	r, err := ring.Open(os.Args[1], ring.Options{MustExist: true})
	if err != nil {
		panic(err)
	}
	if _, err := r.Append(input); err != nil {
		panic(err)
	}
}
