package store

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/reel/reel/flush"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/ring/durable"
)

// stubMagic starts a ring frame that stands for a body. No encoded event starts so.
const stubMagic = "REELSTUB1 "

// Origin is a frame's place in an overflow file.
type Origin struct {
	ID string
	N  int
}

func (o Origin) String() string { return fmt.Sprintf("%s.%d", o.ID, o.N) }

// ParseOrigin reads what String wrote, and nothing that could name another path.
func ParseOrigin(text string) (Origin, bool) {
	id, digits, _ := strings.Cut(text, ".")
	n, err := strconv.ParseUint(digits, 10, 31)
	return Origin{ID: id, N: int(n)}, err == nil && spool.ValidID(id)
}

// StubOrigin reports whether a ring frame is a stub, and for which body.
func StubOrigin(payload []byte) (Origin, bool) {
	if name, ok := bytes.CutPrefix(payload, []byte(stubMagic)); ok && len(name) < 64 {
		return ParseOrigin(string(name))
	}
	return Origin{}, false
}

// Bodies is the folder of frames that are too large for one ring.
type Bodies string

func (b Bodies) path(o Origin) string { return filepath.Join(string(b), o.String()) }

// Put durably stores a frame, and returns the stub to append in its place.
func (b Bodies) Put(o Origin, frame []byte) (stub []byte, err error) {
	err = durable.MkdirAll(string(b))
	if err == nil {
		err = durable.PublishBytes(b.path(o), frame)
	}
	if errors.Is(err, fs.ErrExist) {
		err = durable.SyncDir(string(b)) // a flusher was killed before it appended the stub
	}
	return []byte(stubMagic + o.String()), err
}

// Resolve returns the frame that a ring's payload stands for.
func (b Bodies) Resolve(payload []byte) ([]byte, error) {
	o, isStub := StubOrigin(payload)
	if !isStub {
		return payload, nil
	}
	info, err := os.Stat(b.path(o))
	if err != nil {
		return nil, err
	}
	if info.Size() < flush.HugeBytes {
		return os.ReadFile(b.path(o))
	}
	frame, err := flush.Share(fmt.Sprint(b.path(o), info.Size(), info.ModTime()), func() (flush.Frame, error) {
		body, err := os.ReadFile(b.path(o))
		return flush.Frame{Payload: body}, err
	})
	return frame.Payload, err
}

// List returns the bodies that are stored.
func (b Bodies) List() (origins []Origin, err error) {
	entries, err := os.ReadDir(string(b))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if o, ok := ParseOrigin(entry.Name()); ok {
			origins = append(origins, o)
		}
	}
	return origins, err
}

// Remove deletes a body that is in the archive.
func (b Bodies) Remove(o Origin) error {
	if err := os.Remove(b.path(o)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
