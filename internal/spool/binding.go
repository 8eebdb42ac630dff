package spool

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/reel/reel/ring/durable"
)

const (
	storeName = "store"
	// storeFormat starts the file that names a store, and carries its version.
	storeFormat = "reel-store-1 "
	// placeName is a cache that says where that store is, from the spool's side.
	placeName  = "store.place"
	guestPlace = "guest"
)

// ErrForeign reports a spool that drains into some other store.
var ErrForeign = errors.New("spool belongs to another store")

// Binding is what a spool says of its store.
type Binding struct {
	// StoreID is empty if the spool names none.
	StoreID string
	// Beside is true if the store was last seen beside the spool, at this path on this machine.
	// Guest is true if it was another home's, as a sandbox's host's is.
	Beside, Guest bool
}

// Binding returns what the spool says of its store.
func (s Spool) Binding() Binding {
	named, _ := s.readNote(storeName)
	place, _ := s.readNote(placeName)
	b := Binding{Beside: place == s.besidePlace(), Guest: place == guestPlace}
	if id := strings.TrimPrefix(named, storeFormat); ValidID(id) {
		b.StoreID = id
	}
	return b
}

func (s Spool) besidePlace() string {
	host, _ := os.Hostname()
	return fmt.Sprintf("beside %q %q", host, s)
}

func (s Spool) bind(storeID string, beside bool) error {
	err := s.CheckStore(storeID)
	if errors.Is(err, fs.ErrNotExist) {
		err = durable.PublishBytes(s.path(storeName), []byte(storeFormat+storeID+"\n"))
	}
	if errors.Is(err, fs.ErrExist) {
		err = s.CheckStore(storeID)
	}
	if err != nil {
		return err
	}
	place := guestPlace
	if beside {
		place = s.besidePlace()
	}
	if noted, _ := s.readNote(placeName); noted != place {
		_ = s.writeNote(placeName, place) // without it, a deleted store needs a person's word
	}
	return nil
}

// CheckStore returns nil if the spool names the store with that id. The error
// matches ErrForeign, or fs.ErrNotExist if it names none yet.
func (s Spool) CheckStore(storeID string) error {
	named, err := s.readNote(storeName)
	if err == nil && named != storeFormat+storeID {
		return fmt.Errorf("%s: %w; if that store is gone for good, delete %s", s, ErrForeign, s.path(storeName))
	}
	return err
}
