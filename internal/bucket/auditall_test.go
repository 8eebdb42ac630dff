package bucket

import (
	"strings"
	"testing"
	"time"
)

func TestAForkEndsOnlyTheSessionsThatItCarriedOn(t *testing.T) {
	for name, c := range map[string]struct {
		parentLast     uint64
		parentsParent  string
		stillOpen      string
		lacksBeginning bool
	}{
		"the parent stops there":   {parentLast: 10, stillOpen: "b"},
		"the parent goes on":       {parentLast: 11, stillOpen: "a b"},
		"the parent stops earlier": {parentLast: 9, stillOpen: "b", lacksBeginning: true},
		"a circle of forks":        {parentLast: 10, parentsParent: "fork", stillOpen: "b"},
	} {
		parent := &logAudit{forkedFrom: c.parentsParent, first: 99, last: c.parentLast, open: map[string]bool{"a": true, "b": true}}
		fork := &logAudit{forkedFrom: "parent", first: 11, last: 20, open: map[string]bool{"a": false}}
		fork.endInAncestors(map[string]*logAudit{"parent": parent, "fork": fork})
		if got := strings.Join(parent.openSessions(), " "); got != c.stillOpen || fork.lacksBeginning(parent) != c.lacksBeginning {
			t.Errorf("%s: %q are open, and lacksBeginning is %v", name, got, fork.lacksBeginning(parent))
		}
	}
}

func TestWhenAnOpenSessionIsNoFault(t *testing.T) {
	lastUpload := time.Now().Add(-24 * time.Hour)
	for _, c := range []struct {
		open OpenSessions
		want bool
	}{
		{OpenSessions{}, false},
		{OpenSessions{QuietFor: time.Hour}, false},
		{OpenSessions{QuietFor: 48 * time.Hour}, true},
		{OpenSessions{Since: lastUpload.Add(-time.Hour)}, false},
		{OpenSessions{Since: lastUpload.Add(time.Hour)}, true},
	} {
		if got := c.open.spares(lastUpload); got != c.want {
			t.Errorf("%+v: got %v", c.open, got)
		}
	}
}
