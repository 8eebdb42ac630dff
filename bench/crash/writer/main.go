// Command writer appends batches of two events as fast as a ring takes them, and so
// mostly holds its lock. It prints "TOKEN SEQ" for each event that is acknowledged.
//
//	writer RING NAME
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/ring"
)

func main() {
	r, err := ring.Open(os.Args[1], ring.Options{MustExist: true, LockTimeout: time.Minute})
	if err != nil {
		log.Fatal(err)
	}
	time.AfterFunc(5*time.Minute, func() { log.Fatal("the harness is gone") })
	var encoders [2]codec.Encoder
	for n := 0; ; n++ {
		var tokens [2]string
		batch := make([][]byte, 2)
		for i := range batch {
			tokens[i] = fmt.Sprintf("%s.%d.%c", os.Args[2], n, 'a'+i)
			batch[i], err = encoders[i].Encode(&codec.Event{Time: time.Now(), Scope: "emit", Payload: []byte(strings.Repeat(tokens[i]+" ", 500))})
			if err != nil {
				log.Fatal(err)
			}
		}
		seq, err := r.AppendBatch(batch)
		for errors.Is(err, ring.ErrFull) {
			seq, err = r.AppendBatch(batch)
		}
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s %d\n%s %d\n", tokens[0], seq, tokens[1], seq+1)
	}
}
