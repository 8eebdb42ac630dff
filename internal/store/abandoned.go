package store

import (
	"slices"

	"github.com/reel/reel/flush/archive"
)

// Abandoned returns the frames of the home's own log that went with an earlier store, as when that was
// deleted. It leaves out those that have been pulled since, and those whose loss has been accepted.
func (v *View) Abandoned(log Log) ([]archive.Range, error) {
	drainsElsewhere := slices.ContainsFunc(v.Spools, func(sp OpenSpool) bool { return sp.Log == log.ID && sp.Foreign != nil })
	if !log.Own || log.Pulled || log.ForkedFrom != "" || log.First <= 1 || drainsElsewhere {
		return nil, nil
	}
	accepted, err := log.Accepted()
	if err != nil {
		return nil, err
	}
	pulled, err := v.store.Archive(LogInfo{ID: v.store.PulledID(log.ID, true)}).Held()
	if err != nil {
		return nil, err
	}
	return archive.Range{First: 1, Last: log.First - 1}.Without(slices.Concat(accepted, pulled)), nil
}
