// Command reel-hook records the JSON that a coding agent writes to its stdin.
//
//	reel-hook [--flush] [--drain DURATION] [--overflow] [--home DIR]
//
// It prints nothing and exits 0 whatever happens, because agents read a hook's
// output as instructions and its status 2 as a refusal.
package main

import (
	"os"
	"runtime/debug"

	"github.com/reel/reel/internal/hook"
)

func main() {
	defer func() { _ = recover() }()
	debug.SetPanicOnFault(true)
	hook.Run(os.Args[1:])
}
