package session

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/reel/reel/codec/transcript"
)

// Request is what one call of the API used.
type Request struct {
	// Key is the same in every session that has a copy of the request. It is message_id in SQL.
	Key  string
	Kind transcript.RequestKind
	// Time is zero if the record has none.
	Time   time.Time
	Model  string
	Tokens transcript.Tokens
	transcript.Billing
	// Aside is true if the request did not send its thread's conversation: an advisor's, or that of a subagent whose file is missing.
	Aside bool
	// Inherited is true if its records say that they are copies of another session's.
	Inherited bool
}

// ContextTokens returns how much of its thread's context the request sent, cached parts included.
func (r *Request) ContextTokens() int64 {
	if r.Aside {
		return 0
	}
	return r.Tokens.Context()
}

// report is one Usage entry, with the settings that held for it. Several may be of one request.
type report struct {
	Request
	basis  transcript.Basis
	thread *builder
	// clues is nil if the basis is ByKey.
	*clues
}

// clues are what tells the request of a report whose Key does not.
type clues struct {
	// size is the entry's ForkKey, and scope names its turn in every copy.
	size, scope               string
	messageID, record, parent string
	final                     bool
}

// settings are the latest that the Settings entries of one lane have given.
type settings struct {
	origin, turn, model, tier string
	ancestry                  *ancestry
}

// scope is that of the view turn_settings. A turn's UUID needs no origin.
func (s settings) scope() string {
	if isUUID := len(s.turn) == 36; isUUID {
		return s.turn
	}
	return strings.TrimSuffix(s.ancestry.rootOf(s.origin)+"/"+s.turn, "/")
}

// meter collects the reports in a thread's files.
type meter struct {
	reports []*report
	lanes   map[string]settings
	// totals are the last running totals in the file.
	totals   string
	shared   []string
	ancestry *ancestry
}

const maxShared = 16

func (b *builder) addUsage(e *transcript.Entry) {
	if e.Model != "" && e.Request.Lane == "" && !e.Request.Aside && !slices.Contains(b.Models, e.Model) {
		b.Models = append(b.Models, strings.Clone(e.Model))
	}
	b.meter.add(e)
}

// addLine takes only the entries about requests.
func (m *meter) addLine(line *transcript.Line) {
	for i := range line.Entries {
		m.add(&line.Entries[i])
	}
}

// add keeps no reference to the entry's bytes.
func (m *meter) add(e *transcript.Entry) {
	switch e.Kind {
	case transcript.Settings:
		m.addSettings(e)
	case transcript.Usage:
		m.addReport(e)
	case transcript.Resumption:
		m.totals = ""
	}
}

func (m *meter) addSettings(e *transcript.Entry) {
	if m.lanes == nil {
		m.lanes = map[string]settings{}
	}
	s := m.lanes[e.Request.Lane]
	s.ancestry = m.ancestry
	s.turn = cmp.Or(strings.Clone(e.Turn), s.turn)
	s.model = cmp.Or(strings.Clone(e.Model), s.model)
	s.tier = cmp.Or(strings.Clone(e.Request.Tier), s.tier)
	if len(m.reports) == 0 { // a fork's header comes before its copy of the original's
		s.origin = cmp.Or(strings.Clone(e.Origin), s.origin)
	}
	m.lanes[strings.Clone(e.Request.Lane)] = s
}

func (m *meter) addReport(e *transcript.Entry) {
	key := strings.Clone(e.Key)
	if e.Request.Basis == transcript.ByTotals {
		if key == m.totals {
			return
		}
		m.totals = key
	}
	s := m.lanes[e.Request.Lane]
	r := &report{basis: e.Request.Basis}
	r.Request = Request{
		Key:       key,
		Kind:      e.Request.Kind,
		Time:      e.Time,
		Model:     cmp.Or(m.share(e.Model), s.model),
		Tokens:    e.Tokens,
		Billing:   e.Request.Billing,
		Aside:     e.Request.Aside,
		Inherited: e.Inherited,
	}
	r.Speed = m.share(r.Speed)
	r.Tier = cmp.Or(m.share(r.Tier), s.tier)
	r.Region = m.share(r.Region)
	if r.basis != transcript.ByKey {
		r.clues = &clues{
			size:      strings.Clone(e.ForkKey),
			scope:     s.scope(),
			messageID: strings.Clone(e.MessageID),
			record:    strings.Clone(e.Record),
			parent:    strings.Clone(e.Parent),
			final:     e.Request.Final,
		}
	}
	m.reports = append(m.reports, r)
}

// share returns a copy of a text that most reports have alike, such as a model's name.
func (m *meter) share(text string) string {
	if at := slices.Index(m.shared, text); at >= 0 {
		return m.shared[at]
	}
	text = strings.Clone(text)
	if len(m.shared) < maxShared {
		m.shared = append(m.shared, text)
	}
	return text
}

// addListedRequests reads the sidecars in which the agent lists the requests that it made by itself.
func (l *loader) addListedRequests(superseded bool) error {
	for _, t := range l.Catalog.Transcripts {
		if t.Role != transcript.SidecarFile || !transcript.ListsRequests(t.Path) {
			continue
		}
		latest, _ := t.Latest()
		for _, g := range t.Generations {
			if plan := t.Plan(g); superseded || plan.Generation == latest.Generation {
				if err := l.addReports(plan, l.main); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// addOlderRequests adds those of a generation that is not current, since their tokens stay spent.
func (l *loader) addOlderRequests(older olderThread) error {
	needsSettings := func(r *report) bool { return r.basis != transcript.ByKey || r.Model == "" }
	if !slices.ContainsFunc(older.meter.reports, needsSettings) {
		older.current.meter.reports = append(older.current.meter.reports, older.meter.reports...)
		return nil
	}
	// The older thread lacks the lines that it shares with a newer one.
	t := older.plan.Transcript
	return l.addReports(t.Plan(t.Generations[older.plan.Generation-1]), older.current)
}

func (l *loader) addReports(plan Plan, to *builder) error {
	m := meter{ancestry: l.ancestry}
	err := l.Catalog.eachLine(plan, nil, m.addLine)
	to.meter.reports = append(to.meter.reports, m.reports...)
	return err
}

// dropTotalsOfBases is for a survey, which leaves out the pages of other sessions. A fork may repeat the last totals of those.
// It reads them only if a turn has responses, and totals that are of none of them.
func (l *loader) dropTotalsOfBases(relatives *Family) error {
	plan, hasMain := l.Catalog.MainPlan()
	if l.surveyor == nil || !hasMain || plan.Transcript.Lineage.Base == "" {
		return nil
	}
	own := &l.main.meter
	sizes := map[string][]string{}
	for _, r := range withBasis(own.reports, transcript.ByResponse) {
		sizes[r.scope] = append(sizes[r.scope], r.size)
	}
	isUnexplained := func(r *report) bool {
		return r.basis == transcript.ByTotals && len(sizes[r.scope]) > 0 && !slices.Contains(sizes[r.scope], r.size)
	}
	if !slices.ContainsFunc(own.reports, isUnexplained) {
		return nil
	}
	pages, err := relatives.Pages(l.Catalog, plan)
	if exceptMissingBase(err) != nil {
		return err
	}
	var bases meter
	for _, page := range pages {
		if page.Catalog == l.Catalog {
			continue
		}
		if err := page.eachLine(nil, bases.addLine); err != nil {
			return err
		}
	}
	inBases := map[string]bool{}
	for _, r := range withBasis(bases.reports, transcript.ByTotals) {
		inBases[r.Key] = true
	}
	own.reports = slices.DeleteFunc(own.reports, func(r *report) bool { return isUnexplained(r) && inBases[r.Key] })
	return nil
}

// countRequests gives each request of the session to one thread. If several report it, that is the first whose conversation it sent.
func (l *loader) countRequests() {
	var reports []*report
	for _, b := range slices.Concat([]*builder{l.main}, l.subagents) {
		for _, r := range b.meter.reports {
			r.thread = b
			if b != l.main && !b.IsSession && b.isEmpty() { // it will not be shown
				r.thread = l.main
				r.Aside = true
			}
			reports = append(reports, r)
		}
	}
	merged := map[string]*report{}
	var requests []*report
	for _, r := range nameRequests(reports) {
		if first := merged[r.Key]; first != nil {
			first.merge(r)
			continue
		}
		merged[r.Key] = r
		requests = append(requests, r)
	}
	for _, r := range requests {
		r.thread.Requests = append(r.thread.Requests, &r.Request)
		r.thread = nil // the request would keep its builder in memory
	}
}

func (r *report) merge(other *report) {
	if r.Aside && !other.Aside {
		r.Aside = false
		r.thread = other.thread
	}
	r.Inherited = r.Inherited && other.Inherited
	r.mergeModel(other)
	r.Merge(&other.Request)
}

// Merge takes in another report of the request. It keeps the greatest figures, since they only grow from record to record.
func (r *Request) Merge(other *Request) {
	if r.Time.IsZero() || !other.Time.IsZero() && other.Time.Before(r.Time) {
		r.Time = other.Time
	}
	r.Model = cmp.Or(r.Model, other.Model)
	r.Kind = min(r.Kind, other.Kind)
	r.Tokens = transcript.Tokens{
		Input:        max(r.Tokens.Input, other.Tokens.Input),
		Output:       max(r.Tokens.Output, other.Tokens.Output),
		CacheRead:    max(r.Tokens.CacheRead, other.Tokens.CacheRead),
		CacheWrite:   max(r.Tokens.CacheWrite, other.Tokens.CacheWrite),
		CacheWrite1h: max(r.Tokens.CacheWrite1h, other.Tokens.CacheWrite1h),
	}
	r.Billing = transcript.Billing{
		Speed:       max(r.Speed, other.Speed),
		Tier:        max(r.Tier, other.Tier),
		Region:      max(r.Region, other.Region),
		WebSearches: max(r.WebSearches, other.WebSearches),
		WebFetches:  max(r.WebFetches, other.WebFetches),
	}
}

// mergeModel prefers any model to that of running totals, which name none and only have that of their turn.
func (r *report) mergeModel(other *report) {
	isGuess := r.basis == transcript.ByTotals
	switch {
	case isGuess == (other.basis == transcript.ByTotals):
		r.Model = max(r.Model, other.Model)
	case isGuess && other.Model != "", r.Model == "":
		r.Model = other.Model
		r.basis = other.basis
	}
}
