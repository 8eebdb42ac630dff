package session

import (
	"fmt"
	"slices"
	"time"

	"github.com/reel/reel/codec/transcript"
)

// nameRequests gives each report the Key of its request, and drops those that are of none.
// See [transcript.Basis] for the rules, which the view resolved_usage follows too.
func nameRequests(reports []*report) []*report {
	reports = withoutStaleTotals(withoutContinuedLines(reports))
	reports = applyReferences(reports)
	nameByLikeness(withBasis(reports, transcript.ByLikeness))
	nameByTurn(withBasis(reports, transcript.ByResponse))
	nameByTurn(withBasis(reports, transcript.ByTotals))
	return reports
}

func withBasis(reports []*report, basis transcript.Basis) (found []*report) {
	for _, r := range reports {
		if r.basis == basis {
			found = append(found, r)
		}
	}
	return found
}

func withoutContinuedLines(reports []*report) []*report {
	type line struct{ record, messageID string }
	continued := map[line]bool{}
	for _, r := range withBasis(reports, transcript.ByLikeness) {
		continued[line{r.parent, r.messageID}] = true
	}
	return slices.DeleteFunc(reports, func(r *report) bool {
		return r.basis == transcript.ByLikeness && continued[line{r.record, r.messageID}]
	})
}

func nameByLikeness(reports []*report) {
	type response struct {
		began time.Time
		// ended is the time of its final line, if hasEnded.
		ended    time.Time
		hasEnded bool
	}
	slices.SortStableFunc(reports, func(a, b *report) int { return a.Time.Compare(b.Time) })
	latest := map[string]*response{}
	for _, r := range reports {
		current := latest[r.Key]
		if current == nil || current.hasEnded && r.Time.After(current.ended) {
			current = &response{began: r.Time}
			latest[r.Key] = current
		}
		if r.final {
			current.ended = r.Time
			current.hasEnded = true
		}
		r.Key = fmt.Sprintf("%s/%d", r.Key, current.began.UnixMilli())
	}
}

// withoutStaleTotals drops those that a turn with responses repeats from elsewhere. The meter has dropped plain repeats.
func withoutStaleTotals(reports []*report) []*report {
	hasResponses := map[string]bool{}
	for _, r := range withBasis(reports, transcript.ByResponse) {
		hasResponses[r.scope] = true
	}
	earliest := map[string]time.Time{}
	for _, r := range withBasis(reports, transcript.ByTotals) {
		if first, found := earliest[r.Key]; !found || r.Time.Before(first) {
			earliest[r.Key] = r.Time
		}
	}
	return slices.DeleteFunc(reports, func(r *report) bool {
		return r.basis == transcript.ByTotals && hasResponses[r.scope] && r.Time.After(earliest[r.Key])
	})
}

func applyReferences(reports []*report) []*report {
	type response struct{ scope, messageID string }
	kinds := map[response]transcript.RequestKind{}
	for _, r := range withBasis(reports, transcript.ByReference) {
		kinds[response{r.scope, r.messageID}] = r.Kind
	}
	for _, r := range withBasis(reports, transcript.ByResponse) {
		if kind, found := kinds[response{r.scope, r.messageID}]; found {
			r.Kind = kind
		}
	}
	return slices.DeleteFunc(reports, func(r *report) bool { return r.basis == transcript.ByReference })
}

// nameByTurn numbers the requests of one size in a turn, in the order of their keys.
func nameByTurn(reports []*report) {
	keys := map[string][]string{}
	for _, r := range reports {
		group := r.scope + "/" + r.size
		keys[group] = append(keys[group], r.Key)
	}
	for group := range keys {
		slices.Sort(keys[group])
		keys[group] = slices.Compact(keys[group])
	}
	for _, r := range reports {
		group := r.scope + "/" + r.size
		earlier, _ := slices.BinarySearch(keys[group], r.Key)
		r.Key = fmt.Sprintf("%s/%d", group, earlier+1)
	}
}
