package transcript

import "time"

// compactionID pairs a compaction boundary with its summary, which share no id.
const compactionID = "\x00compaction"

type side uint8

const (
	callSide side = 1 << iota
	resultSide
)

// half is one side of a pair that must share a frame.
type half struct {
	id       string
	side     side
	optional bool
}

// Pairing is what the cutter needs to know about a line. A dialect fills it in.
type Pairing struct {
	Time time.Time
	// Message is true for a step of the conversation, and false for bookkeeping.
	Message bool
	// Sidechain is true for a subagent's record.
	Sidechain bool

	halves []half
}

// AddCall keeps the frame open until the result with that id.
func (p *Pairing) AddCall(id string) { p.add(half{id: id, side: callSide}) }

// AddAnsweredCall is for a call that carries its own result, which the next message may repeat.
func (p *Pairing) AddAnsweredCall(id string) { p.add(half{id: id, side: callSide, optional: true}) }

// AddResult keeps the frame open until the call with that id, unless that came first.
func (p *Pairing) AddResult(id string) { p.add(half{id: id, side: resultSide}) }

func (p *Pairing) add(h half) {
	if h.id != "" {
		p.halves = append(p.halves, h)
	}
}
