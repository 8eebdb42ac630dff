package transcript

import (
	"fmt"
	"slices"
	"strings"
)

// rejection is the API's refusal of a request, as the agent recorded it.
type rejection struct {
	text string
	// rule is nil if no repair is known to answer it.
	rule *rejectionRule
}

// rejectionRule ties an API's error to what causes it in a transcript.
type rejectionRule struct {
	// texts are parts of the error's message. Any one identifies it.
	texts []string
	// explains picks the faults that cause it. It is nil if none shows in the file.
	explains func(finding) bool
	// strip names the blocks to remove if no fault explains it.
	strip string
}

// maxRejectionRunes bounds how much of an error is quoted.
const maxRejectionRunes = 300

func quoteRejection(text string) string {
	return fmt.Sprintf("%.*s", maxRejectionRunes, strings.TrimSpace(text))
}

// newRejection returns nil for an error that is not about the request's content, such as a rate limit.
// The first rule that matches counts.
func newRejection(text string, isBadRequest bool, rules []rejectionRule) *rejection {
	quoted := quoteRejection(text)
	for i, rule := range rules {
		if slices.ContainsFunc(rule.texts, func(part string) bool { return strings.Contains(text, part) }) {
			return &rejection{text: quoted, rule: &rules[i]}
		}
	}
	if !isBadRequest {
		return nil
	}
	return &rejection{text: quoted}
}

func ofKind(kinds ...string) func(finding) bool {
	return func(f finding) bool { return slices.Contains(kinds, f.kind) }
}

// standingRejections returns the rows with errors that no reply has got past, and the first row of the last reply.
func standingRejections(rows []*row) (rejections []*row, lastReply *row) {
	for _, r := range slices.Backward(rows) {
		switch {
		case r.role == boundary:
			return rejections, lastReply
		case !r.live:
		case r.reply:
			lastReply = r
		case lastReply != nil && r.isMessage():
			return rejections, lastReply
		case lastReply == nil && r.rejection != nil:
			rejections = append(rejections, r)
		}
	}
	return rejections, lastReply
}

// addRejections adds the errors that still stand. They are evidence, so the faults that explain them become errors too.
func addRejections(found []finding, rows []*row) []finding {
	rejections, lastReply := standingRejections(rows)
	remedies := map[*rejectionRule]remedy{}
	for _, r := range rejections {
		f := finding{kind: kindRejected, row: r, partner: lastReply, cause: "the API refused a request, and no reply has come since: " + r.rejection.text}
		rule := r.rejection.rule
		if rule == nil {
			f.excuse = `Not known: no repair answers this error. If it comes again, "reel restore SESSION --resume --replace --at TIME" goes back.`
			found = append(found, f)
			continue
		}
		if _, known := remedies[rule]; !known {
			remedies[rule] = rule.blame(found, rows)
		}
		f.remedy = remedies[rule]
		f.harm = f.remedy.advice(rule)
		found = append(found, f)
	}
	return found
}

// remedy is what answers a recorded error.
type remedy uint8

const (
	noCauseLeft remedy = iota
	byMending
	byStripping
)

// blame makes errors of the faults that explain the rule's error.
func (rule *rejectionRule) blame(found []finding, rows []*row) remedy {
	answer := noCauseLeft
	for i, f := range found {
		isSent := f.row.live && (f.excuse == "" || f.excuse == excuseInFlight)
		if isSent && rule.explains != nil && rule.explains(f) {
			found[i].excuse = ""
			found[i].tolerance = ""
			found[i].latent = false
			answer = byMending
		}
	}
	isStripped := func(b block) bool { return rule.strip != "" && b.strippedAs() == rule.strip }
	if answer == noCauseLeft && slices.ContainsFunc(rows, func(r *row) bool { return r.live && slices.ContainsFunc(r.blocks, isStripped) }) {
		return byStripping
	}
	return answer
}

func (r remedy) advice(rule *rejectionRule) string {
	const again = "A resume can fail in the same way. "
	const unexplained = `Nothing in the file explains it now, so "reel repair FILE" only removes the record of it.`
	switch {
	case r == byMending:
		return again + `"reel repair FILE" mends the cause.`
	case r == byStripping:
		return again + fmt.Sprintf(`"reel repair FILE --strip %s" answers it.`, rule.strip)
	case rule.strip != "":
		return again + fmt.Sprintf(`"--strip %s" would answer it, but no such block is left. %s`, rule.strip, unexplained)
	default:
		return again + unexplained + ` If it comes again, add "--strip thinking,advisor", or go back with "reel restore SESSION --resume --healthy".`
	}
}

// checkAnswerable fails if a recorded error needs blocks stripped, which only the user can ask for.
func (m *mender) checkAnswerable() error {
	for _, f := range m.check(m.earlier) {
		if f.remedy == byStripping && !m.options.strips(f.row.rejection.rule.strip) {
			return fmt.Errorf(`%w without "--strip %s": line %d: %s`, ErrUnrepairable, f.row.rejection.rule.strip, f.row.line, f.cause)
		}
	}
	return nil
}

// clearRejections removes the records of errors, which would go on counting against the repaired file.
func (m *mender) clearRejections(faults []finding) {
	what := "removed the record of an API error, which these changes answer"
	if len(m.changes) == 0 {
		what = "removed the record of an API error, which nothing in the file explains; it may come again"
	}
	for _, f := range faults {
		if f.kind != kindRejected {
			continue
		}
		text := m.textOf(f.row)
		if failure := lookup(text, "payload", "error"); failure.IsObject() { // the record also ends its turn
			m.setText(f.row, replaceValue(text, failure, "null"))
		} else {
			f.row.dropped = true
		}
		m.say(f.row, "%s", what)
	}
}
