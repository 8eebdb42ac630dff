package session

import (
	"strings"

	"github.com/reel/reel/internal/store"
)

// maxAncestors is as far back as the view session_origins goes.
const maxAncestors = 8

// ancestry finds the earliest known ancestor of a fork. A fork of a fork may name only its parent,
// and what it has copied must still be known for the same. It reads nothing until it is asked.
type ancestry struct {
	// view is nil if no other session may be read.
	view    *store.View
	session string
	roots   map[string]string
	// isOpen is true if an ancestor is not recorded, so that the answer may change.
	isOpen bool
	err    error
}

// rootOf takes the origin that a header of the session names.
func (a *ancestry) rootOf(origin string) string {
	if a == nil || a.view == nil || origin == "" || origin == a.session {
		return origin
	}
	if a.roots[origin] == "" {
		a.roots[origin] = a.follow(origin)
	}
	return a.roots[origin]
}

func (a *ancestry) follow(id string) string {
	for range maxAncestors - 1 {
		lineage, isRecorded, err := readLineage(a.view, id)
		if err != nil {
			a.err = err
		}
		a.isOpen = a.isOpen || !isRecorded
		if lineage.ForkedFrom == "" {
			break
		}
		id = strings.Clone(lineage.ForkedFrom)
	}
	return id
}
