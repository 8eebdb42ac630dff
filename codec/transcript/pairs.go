package transcript

import "strings"

// MaxWaitMessages is how many further messages a call or result waits for its
// partner. Bookkeeping records and a subagent's inline messages do not count.
const MaxWaitMessages = 256

// pairs tracks what is open in the frame being built.
type pairs struct {
	seen     map[string]side // kept to the frame's end, so that a repeated half reopens nothing
	open     map[string]wait
	messages [2]int // main-chain messages, and all messages
	gaveUp   bool
}

type wait struct {
	clock    int // index into messages
	until    int
	optional bool
}

func (p *pairs) reset() {
	clear(p.seen)
	clear(p.open)
	p.gaveUp = false
}

func (p *pairs) add(r *Pairing) {
	clock := 0
	if r.Sidechain {
		clock = 1
	}
	if r.Message {
		for i := clock; i < len(p.messages); i++ {
			p.messages[i]++
		}
	}
	for _, h := range r.halves {
		p.addHalf(h, clock)
	}
	if !r.Message {
		return
	}
	for id, w := range p.open {
		if p.messages[w.clock] >= w.until {
			delete(p.open, id)
			p.gaveUp = p.gaveUp || !w.optional
		}
	}
}

func (p *pairs) addHalf(h half, clock int) {
	if h.id == compactionID {
		// Old versions wrote a summary with no boundary, and there can be several compactions.
		delete(p.seen, h.id)
		if h.side == resultSide {
			delete(p.open, h.id)
			return
		}
	}
	id, before := strings.Clone(h.id), p.seen[h.id]
	p.seen[id] = before | h.side
	switch {
	case before|h.side == callSide|resultSide:
		delete(p.open, id)
	case h.optional:
		p.open[id] = wait{clock: clock, until: p.messages[clock] + 1, optional: true}
	case before == 0:
		p.open[id] = wait{clock: clock, until: p.messages[clock] + MaxWaitMessages}
	}
}
