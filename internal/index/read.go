package index

import (
	"time"

	"github.com/reel/reel/internal/repair"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/internal/store"
)

type pathList struct{ Paths []string }

var (
	pathsEncoding     = newEncoding[pathList]()
	seniorityEncoding = newEncoding[session.Seniority]()
)

// sessionReader fills in one entry.
type sessionReader struct {
	whole *store.View
	pack  *pack
	entry entry
	// isNew is true if the entry has only its id and its stamp.
	isNew        bool
	hasNewClaims bool
}

// read takes the session's own part of the view.
func (r *sessionReader) read(own *store.View, needs parts) error {
	e := &r.entry
	needs &^= e.Has
	e.Has |= needs
	catalog, err := session.Scan(own, e.ID, time.Time{})
	if err != nil {
		return err
	}
	e.OnlyPromptHistory = catalog.OnlyPromptHistory() || catalog.IsGivenUp()
	if catalog.Lost != nil {
		e.Lost = catalog.Lost.Error()
	}
	if r.isNew || needs&(textPart|activityPart) != 0 {
		if err := r.survey(catalog, needs); err != nil {
			return err
		}
	}
	if needs&healthPart == 0 {
		return nil
	}
	e.Health, e.Problem, err = repair.Examine(catalog)
	if e.Health != repair.NeedsRepair && (e.Lost != "" || e.LacksBase) {
		e.Health = repair.Incomplete
	}
	return err
}

func (r *sessionReader) survey(catalog *session.Catalog, needs parts) error {
	withText := needs&textPart != 0
	family := &session.Family{View: r.whole}
	var texts *blockWriter
	var visit func(*session.Text)
	if withText {
		texts = newBlockWriter(r.pack)
		visit = texts.add
	}
	survey, err := family.Survey(catalog, visit)
	if err != nil {
		return err
	}
	r.hasNewClaims = true
	if withText {
		r.entry.Blocks = texts.finish()
		r.entry.TextClaims = r.pack.add(texts.claims.encode())
	}
	if needs&activityPart != 0 {
		if err := r.addActivity(survey.Activity()); err != nil {
			return err
		}
	}
	if !r.isNew {
		return nil
	}
	r.entry.LacksBase, err = family.LacksBase(catalog)
	if err != nil {
		return err
	}
	r.entry.LacksAncestor = survey.LacksAncestor
	r.entry.Mains, err = catalog.MainFiles()
	if err != nil {
		return err
	}
	return r.addSurvey(survey)
}

func (r *sessionReader) addSurvey(survey *session.Survey) (err error) {
	e := &r.entry
	e.Info = survey.Info
	e.Seniority, err = seniorityEncoding.add(r.pack, &survey.Seniority)
	if err != nil {
		return err
	}
	if len(survey.ChangedPaths) > 0 {
		e.ChangedPaths, err = pathsEncoding.add(r.pack, &pathList{survey.ChangedPaths})
		if err != nil {
			return err
		}
	}
	r.addRequests(survey.Requests)
	return nil
}
