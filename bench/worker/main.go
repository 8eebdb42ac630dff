// Command worker is a writer or a reader in a process of its own. It speaks JSON lines with the harness.
//
//	worker write KIND DIR NUMBER   appends as each order says
//	worker ring DIR                reports each new frame of a ring
//	worker relay DIR               appends to a ring what comes through a socket
//	worker pipe                    reports each line of its stdin
package main

import (
	"errors"
	"io"
	"log"
	"os"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

// exitWithInput ends a worker that takes no orders, when the harness closes its stdin.
func exitWithInput() {
	_, _ = io.Copy(io.Discard, os.Stdin)
	os.Exit(0)
}

func run(arguments []string) error {
	switch {
	case len(arguments) == 4 && arguments[0] == "write":
		return write(arguments[1], arguments[2], arguments[3])
	case len(arguments) == 2 && arguments[0] == "ring":
		return watchRing(arguments[1])
	case len(arguments) == 2 && arguments[0] == "relay":
		return relay(arguments[1])
	case len(arguments) == 1 && arguments[0] == "pipe":
		return watchPipe()
	}
	return errors.New("this program is for the harness to run")
}
