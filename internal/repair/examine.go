package repair

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/internal/session"
	"github.com/reel/reel/internal/term"
)

// maxBytes keeps the flusher small. "reel check" takes larger transcripts.
const maxBytes = 256 << 20

// Health says whether a session could be resumed from its record.
type Health string

// The values are printed and stored.
const (
	Sound       Health = "ok"
	NeedsRepair Health = "repair"
	Incomplete  Health = "partial" // the record lacks some of the transcript
	Unchecked   Health = "unknown" // there is no main transcript, or none whose agent's rules are known
)

// Examine checks the newest main transcript in a session's catalog, and says what
// the problem is if it needs repair. It fails only if the record cannot be read.
func Examine(catalog *session.Catalog) (_ Health, problem string, _ error) {
	if len(catalog.Transcripts) == 0 || catalog.Transcripts[0].Role != transcript.MainFile {
		return Unchecked, "", nil
	}
	switch plan, _ := catalog.Transcripts[0].Latest(); {
	case plan.SizeBytes() > maxBytes:
		return Unchecked, "", nil
	case plan.Missing != nil:
		return Incomplete, "", nil
	default:
		return examine(catalog, plan)
	}
}

func examine(catalog *session.Catalog, plan session.Plan) (_ Health, problem string, _ error) {
	var scratch session.Scratch
	defer scratch.Close()
	isRewritten := func(t *session.Transcript) bool { return t == plan.Transcript && len(t.Generations) > 1 }
	recorded, err := scratch.Copies([]*session.Catalog{catalog}, isRewritten)
	if err != nil {
		return Unchecked, "", err
	}
	text, input := io.Pipe()
	written := make(chan error)
	go func() {
		err := catalog.WriteTo(input, plan)
		input.Close()
		written <- err
	}()
	faults, err := transcript.Check(text, recorded...)
	text.Close()
	if unread := <-written; unread != nil && !errors.Is(unread, io.ErrClosedPipe) {
		return Unchecked, "", unread
	}
	faults = slices.DeleteFunc(faults, func(f transcript.Fault) bool { return !f.IsError() })
	switch {
	case err != nil: // what cannot be checked is not known to need repair
		return Unchecked, "", nil
	case len(faults) == 0 && plan.SizeBytes() > 0 && !canRepair(plan.Transcript.Agent):
		return Unchecked, "", nil
	case len(faults) == 0:
		return Sound, "", nil
	default:
		first := faults[0]
		return NeedsRepair, fmt.Sprintf("%s, the first on line %d: %.200s", term.Count(len(faults), "error"), first.Line, first.Cause), nil
	}
}

func canRepair(agent string) bool {
	_, can := transcript.Lookup(agent).(transcript.Repairer)
	return can
}
