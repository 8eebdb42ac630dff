package session

import (
	"bytes"
	"slices"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/internal/store"
)

// WholeLines returns the payload of an event of the log. To a provisional frame that
// goes on with a line it adds the start of that line: the frame that has it in one
// piece never comes if the session dies.
func WholeLines(log store.Log, e *codec.Event) ([]byte, error) {
	if place, ok := transcript.LocationOf(e); !ok || place.Ending != transcript.Provisional || !transcript.FinishesLine(e.Payload) {
		return e.Payload, nil
	}
	before, err := Before(log, e)
	return slices.Concat(before[bytes.LastIndexByte(before, '\n')+1:], e.Payload), err
}
