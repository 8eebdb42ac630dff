package index

import (
	"time"

	"github.com/reel/reel/internal/repair"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/internal/store"
)

// facts are what only a reading of a session tells.
type facts struct {
	Info    session.Info       `json:"info"`
	Health  repair.Health      `json:"health"`
	Problem string             `json:"problem,omitempty"`
	Mains   []session.MainFile `json:"mains,omitempty"`
	// LacksBase is true while a file that the session continues is not recorded. Another session's frames can change that.
	LacksBase bool `json:"lacks_base,omitempty"`
	// OnlyPromptHistory marks an id that is no session, and is never listed.
	// See [session.Catalog.OnlyPromptHistory].
	OnlyPromptHistory bool `json:"only_prompt_history,omitempty"`
}

// readFacts reads a session from its own part of the view.
func readFacts(view, own *store.View, id string) (f facts, err error) {
	catalog, err := session.Scan(own, id, time.Time{})
	if err != nil {
		return f, err
	}
	if catalog.OnlyPromptHistory() {
		return facts{OnlyPromptHistory: true}, nil
	}
	f.Health, f.Problem, err = repair.Examine(catalog)
	if err != nil {
		return f, err
	}
	if f.Health != repair.NeedsRepair && catalog.Lost != nil {
		f.Health = repair.Incomplete
	}
	f.Mains, err = catalog.MainFiles()
	if err != nil {
		return f, err
	}
	family := &session.Family{View: view}
	f.LacksBase, err = family.LacksBase(catalog)
	if err != nil {
		return f, err
	}
	if f.Health != repair.NeedsRepair && f.LacksBase {
		f.Health = repair.Incomplete
	}
	f.Info, err = family.Info(catalog)
	return f, err
}
