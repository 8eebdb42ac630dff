package transcript

import (
	"cmp"
	"fmt"
)

// Fault is something wrong with a transcript.
type Fault struct {
	// Line counts from 1.
	Line int `json:"line"`
	// Severity is "error" for what stops today's client or costs it history. It is "warning" for
	// what stops only older clients, and for what a resume does not load.
	Severity string `json:"severity"`
	// Kind is a fixed name such as "orphan-result". Later releases may add more.
	Kind string `json:"kind"`
	// Cause, and Effect, the API error or other harm that follows, may quote recorded text.
	Cause  string `json:"cause"`
	Effect string `json:"effect"`
}

// IsError reports whether the fault can stop or spoil a resume.
func (f Fault) IsError() bool { return f.Severity == severityError }

// IsUnanswered reports whether the fault is a call with no result, which a file that continues this one may have.
func (f Fault) IsUnanswered() bool { return f.Kind == kindUnanswered }

const (
	severityError   = "error"
	severityWarning = "warning"
)

// The kinds of fault.
const (
	kindTorn        = "torn-line"
	kindDamaged     = "damaged-line"
	kindGlued       = "glued-records"
	kindNUL         = "nul-bytes"
	kindUTF8        = "invalid-utf8"
	kindSurrogate   = "lone-surrogate"
	kindHeader      = "damaged-header"
	kindOrphan      = "orphan-result"
	kindUnanswered  = "unanswered-call"
	kindApart       = "pair-apart"
	kindMisparented = "pair-misparented"
	kindUnsigned    = "unsigned-thinking"
	kindChanged     = "changed-thinking"
	kindUnreachable = "missing-parent"
	kindBlank       = "blank-text"
	kindForeignID   = "foreign-call-id"
	kindRejected    = "recorded-error"
	kindRepeated    = "repeated-ordinal"
	kindSkipped     = "skipped-ordinal"
	kindUnnumbered  = "missing-ordinal"
	kindBase        = "missing-base"
)

// finding is a fault, and what a repair needs to know of it.
type finding struct {
	kind, cause string
	row         *row
	block       block
	// partner is the other half of a pair, the row before a missing parent's child,
	// or the start of the last reply before a recorded error.
	partner *row
	// message is the one of Gemini's that has the block, and callMessage the one with the call of a stray result.
	message, callMessage *listed
	// excuse, if set, says why this is a warning that a repair leaves alone.
	excuse string
	// tolerance, if set, says how today's client gets past this. It is then a warning that a repair mends.
	tolerance string
	// latent is true for what is a fault only if the transcript has an API error that points to it.
	latent bool
	// harm, if set, takes the place of the kind's usual effect.
	harm string
	// remedy is what answers a recorded error.
	remedy remedy
}

func (f finding) isError() bool { return f.excuse == "" && f.tolerance == "" }

func (f finding) isPairing() bool {
	return f.kind == kindOrphan || f.kind == kindUnanswered || f.kind == kindApart || f.kind == kindMisparented
}

const (
	excuseDead     = "None: a resume does not load this part of the file."
	excuseInFlight = "None yet: the call is in the last message, and may still be running."
)

// BaseFault returns the fault of a transcript whose [Lineage] has a base that its agent cannot use.
// Only a caller that sees the other files can find it.
func BaseFault(cause, remedy string) Fault {
	const effect = "The agent does not resume the session, or resumes it without some of its history. "
	return Fault{Line: 1, Severity: severityError, Kind: kindBase, Cause: cause, Effect: effect + remedy}
}

func (f finding) fault(d Dialect) Fault {
	fault := Fault{Line: int(f.row.line), Severity: severityError, Kind: f.kind, Cause: f.cause}
	fault.Effect = cmp.Or(f.excuse, f.tolerance, f.harm, f.effect(d))
	if !f.isError() {
		fault.Severity = severityWarning
	}
	return fault
}

const rejected = "API error 400: "

// effect is what follows where the client does not get past the fault.
func (f finding) effect(d Dialect) string {
	const withoutThinking = ". Claude Code then sends the session again without any of its thinking. Older versions stop."
	switch f.kind {
	case kindUTF8:
		return "The agent skips the line or fails to load the file."
	case kindSurrogate:
		return rejected + "The request body is not valid JSON: no low surrogate in string"
	case kindHeader:
		return "The agent cannot find or load the session."
	case kindUnsigned:
		return rejected + "Invalid `signature` in `thinking` block" + withoutThinking
	case kindChanged:
		return rejected + "`thinking` or `redacted_thinking` blocks in the latest assistant message cannot be modified" + withoutThinking
	case kindUnreachable:
		return "A resume starts here, without what came before."
	case kindBlank:
		return rejected + "text content blocks must be non-empty"
	case kindForeignID:
		return rejected + "the id should match a pattern"
	case kindRepeated, kindSkipped, kindUnnumbered:
		return "Codex does not resume a session whose last record has no ordinal."
	case kindOrphan, kindUnanswered, kindApart, kindMisparented:
		return rejected + f.pairingError(d)
	default:
		return "The agent skips the whole line, so a resume lacks what it held."
	}
}

func (f finding) pairingError(d Dialect) string {
	switch id, noCall := f.block.id, f.block.kind == resultBlock; {
	case d == Gemini:
		return "Please ensure that the number of function response parts is equal to the number of function call parts of the function call turn."
	case d == Codex && noCall:
		return "No tool call found for function call output with call_id " + id
	case d == Codex:
		return "No tool output found for function call " + id
	case noCall:
		return fmt.Sprintf("unexpected `tool_use_id` found in `%s` blocks: %s", f.block.tool, id)
	case f.block.server:
		return fmt.Sprintf("`%s` tool use with id `%s` was found without a corresponding `%[1]s_tool_result` block", f.block.tool, id)
	default:
		return "`tool_use` ids were found without `tool_result` blocks immediately after: " + id
	}
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
