package store

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/reel/reel/flush/archive"
	"github.com/reel/reel/internal/spool"
	"github.com/reel/reel/ring"
)

// View is everything recorded, for a reader. It takes no lock and writes nothing to the store.
type View struct {
	// Logs are oldest first.
	Logs   []Log
	Spools []OpenSpool
}

// OpenSpool is a spool and its ring.
type OpenSpool struct {
	spool.Spool
	// Ring is nil if there is none yet, or if Err says why it cannot be opened.
	Ring *ring.Ring
	Err  error
	Log  string
	// Foreign is set if the spool drains into another store, as a sandbox's does.
	Foreign error
}

// View opens the given spools, and those that the store's logs came from.
func (s Store) View(spools ...spool.Spool) (*View, error) {
	records, err := s.Records()
	if err != nil {
		return nil, err
	}
	v := &View{}
	named := len(spools)
	for _, record := range records {
		if record.Pulled { // a pull since some time has not lost the frames before it
			record.First = max(record.First, s.Archive(record).Start())
		}
		v.Logs = append(v.Logs, s.log(record, nil))
		if !record.Own && !record.Pulled {
			spools = append(spools, spool.Spool(record.Spool))
		}
	}
	var taken []string
	id, _ := os.ReadFile(s.path("id")) // without one, no spool drains here
	for i, sp := range spools {
		open, unbound := OpenSpool{Spool: sp}, sp.CheckStore(string(bytes.TrimSpace(id)))
		if sp == "" || slices.Index(spools, sp) < i || i >= named && unbound != nil {
			continue
		}
		if errors.Is(unbound, spool.ErrForeign) {
			open.Foreign = unbound
		}
		if open.Ring, open.Err = sp.OpenRing(ring.Options{MustExist: true}); errors.Is(open.Err, fs.ErrNotExist) {
			open.Err = nil
		}
		if open.Ring != nil {
			record, err := s.match(records, sp, open.Ring, taken)
			if err != nil {
				return nil, errors.Join(err, open.Ring.Close(), v.Close())
			}
			v.Logs = append(slices.DeleteFunc(v.Logs, func(l Log) bool { return l.ID == record.ID }), s.log(record, open.Ring))
			open.Log, taken = record.ID, append(taken, record.ID)
		}
		v.Spools = append(v.Spools, open)
	}
	slices.SortStableFunc(v.Logs, func(a, b Log) int { return a.Created.Compare(b.Created) })
	return v, nil
}

// SpoolOf returns the spool of a log that has a ring.
func (v *View) SpoolOf(log Log) spool.Spool {
	return v.Spools[slices.IndexFunc(v.Spools, func(sp OpenSpool) bool { return sp.Ring == log.Ring })].Spool
}

// Close closes the rings.
func (v *View) Close() (err error) {
	for _, sp := range v.Spools {
		if sp.Ring != nil {
			err = errors.Join(err, sp.Ring.Close())
		}
	}
	return err
}

// Unreadable joins the errors of the rings that could not be opened.
func (v *View) Unreadable() (err error) {
	for _, sp := range v.Spools {
		err = errors.Join(err, sp.Err)
	}
	return err
}

// Sessions returns every session, the most recently active last.
func (v *View) Sessions() ([]archive.Session, error) {
	var all archive.Summary
	for _, l := range v.Logs {
		summary, err := l.Summary()
		if err != nil {
			return nil, err
		}
		all.Merge(summary)
	}
	slices.SortFunc(all.Sessions, func(a, b archive.Session) int { return cmp.Or(a.End.Compare(b.End), cmp.Compare(a.ID, b.ID)) })
	return all.Sessions, nil
}

// ErrNoSession reports a name that no session has.
var ErrNoSession = errors.New("no such session")

// FindSession returns the session with that id, or the only one that starts with it.
func (v *View) FindSession(prefix string) (string, error) {
	sessions, err := v.Sessions()
	if err != nil {
		return "", err
	}
	var matches []string
	for _, s := range sessions {
		if s.ID == prefix {
			return prefix, nil
		}
		if strings.HasPrefix(s.ID, prefix) {
			matches = append(matches, s.ID)
		}
	}
	switch len(matches) {
	case 0:
		return "", fmt.Errorf(`%w: %q; "reel sessions" lists them`, ErrNoSession, prefix)
	case 1:
		return matches[0], nil
	default:
		return "", fmt.Errorf("%q starts %d sessions, such as %q and %q; give more of the id", prefix, len(matches), matches[0], matches[1])
	}
}
