// Command floor does the least that an import, or a build of the lake, can do. Each job writes into the folder DIR.
//
//	floor import DIR FILE...
//	floor durable DIR FILE...
//	floor snapshot DIR STORE
//	floor pages DIR STORE
package main

import (
	"log"
	"os"
)

const blockBytes = 2 << 20

var jobs = map[string]func(dir string, inputs []string) error{
	"import":   importFiles,
	"durable":  importDurably,
	"snapshot": writeOneSnapshot,
	"pages":    parseAndCompress,
}

func main() {
	if len(os.Args) < 4 || jobs[os.Args[1]] == nil {
		log.Fatal("usage: floor import|durable|snapshot|pages DIR INPUT...")
	}
	job := jobs[os.Args[1]]
	if err := job(os.Args[2], os.Args[3:]); err != nil {
		log.Fatal(err)
	}
}
