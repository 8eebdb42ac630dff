package lake_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/flush"
	"github.com/reel/reel/flush/lake"
)

func Example() {
	dir, err := os.MkdirTemp("", "lake")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(dir)
	ctx, l := context.Background(), lake.Lake(dir)

	// A flush.Loop would do this for each batch of a ring's frames.
	payload, err := new(codec.Encoder).Encode(&codec.Event{Time: time.Now(), Scope: "deploys", Name: "Started"})
	if err == nil {
		err = lake.Sink{Lake: l, Log: "my-log"}.Write(ctx, []flush.Frame{{Seq: 1, Payload: payload}})
	}
	if err == nil {
		_, err = l.Compact(ctx)
	}
	if err != nil {
		log.Panic(err)
	}

	snapshots, err := l.Snapshots(ctx)
	if err != nil {
		log.Panic(err)
	}
	for _, s := range snapshots[3:] { // the first three create the tables and views
		fmt.Println(s.ID, s.Changes)
	}
	// Output:
	// 3 inlined_insert:events
	// 4 inline_flush:events
}
