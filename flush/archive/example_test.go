package archive_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/flush"
	"github.com/reel/reel/flush/archive"
)

func Example() {
	dir, err := os.MkdirTemp("", "archive")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(dir)
	a := archive.Archive{Dir: filepath.Join(dir, "segments"), IndexDir: filepath.Join(dir, "index")}

	frame, err := new(codec.Encoder).Encode(&codec.Event{Name: "Deployed", CorrelationID: "release-7"})
	if err != nil {
		log.Panic(err)
	}
	writer := a.NewWriter(0) // a flush.Loop would drive it
	defer writer.Close()
	if err := writer.Write(context.Background(), []flush.Frame{{Seq: 1, Payload: frame}}); err != nil {
		log.Panic(err)
	}

	for event, err := range a.Events(archive.Filter{Session: "release-7"}) {
		fmt.Println(event.Seq, event.Name, err)
	}
	// Output: 1 Deployed <nil>
}
