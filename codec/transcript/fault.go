package transcript

import "fmt"

// Fault is something wrong with a transcript.
type Fault struct {
	// Line counts from 1.
	Line int `json:"line"`
	// Severity is "error", or "warning" for what a resume does not load or gets past.
	Severity string `json:"severity"`
	// Kind is a fixed name such as "orphan-result". Later releases may add more.
	Kind string `json:"kind"`
	// Cause, and Effect, the API error or other harm that follows, may quote recorded text.
	Cause  string `json:"cause"`
	Effect string `json:"effect"`
}

// IsError reports whether the fault can stop or spoil a resume.
func (f Fault) IsError() bool { return f.Severity == severityError }

const severityError = "error"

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
)

// finding is a fault, and what a repair needs to know of it.
type finding struct {
	kind, cause string
	row         *row
	block       block
	// partner is the other half of a pair, or the row before a missing parent's child.
	partner *row
	// excuse, if set, says why this is only a warning.
	excuse string
}

const (
	excuseDead     = "None: a resume does not load this part of the file."
	excuseInFlight = "None yet: the call is in the last message, and may still be running."
)

func (f finding) fault(d Dialect) Fault {
	fault := Fault{Line: int(f.row.line), Severity: severityError, Kind: f.kind, Cause: f.cause, Effect: f.effect(d)}
	if f.excuse != "" {
		fault.Severity = "warning"
		fault.Effect = f.excuse
	}
	return fault
}

func (f finding) effect(d Dialect) string {
	const rejected = "API error 400: "
	switch f.kind {
	case kindUTF8:
		return "The agent skips the line or sends other text than it first did, which voids later thinking."
	case kindSurrogate:
		return rejected + "The request body is not valid JSON: no low surrogate in string"
	case kindHeader:
		return "The agent cannot find or load the session."
	case kindUnsigned:
		return rejected + "Invalid `signature` in `thinking` block"
	case kindChanged:
		return rejected + "`thinking` or `redacted_thinking` blocks in the latest assistant message cannot be modified, or Invalid `signature`"
	case kindUnreachable:
		return "A resume starts here, without what came before. If that parts a call from its result, API error 400."
	case kindOrphan, kindUnanswered, kindApart, kindMisparented:
		return rejected + f.pairingError(d)
	default:
		return "The agent skips the whole line or fails to load the file. If the line held a call or a result, API error 400."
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
