package transcript

import "slices"

// standing is where a row stands in the conversation. Each reading sets it anew.
type standing struct {
	index int  // in the file
	up    *row // the parent, as the agent's loader sees it
	next  *row // the child on the chain
	twin  *row // an earlier row with the same uuid
	root  *row
	// turn counts the model's messages. The results of a turn's calls have its number.
	// joined is the same, but as the API counts: it joins those with none of the user's between them.
	turn, joined  int32
	depth         int32
	live, onChain bool
	shadowed      bool // a later row takes its place
}

// conversation is what Claude Code loads from a file when it resumes: the chain of
// parents behind the last message, and with it the other parts of those messages and
// the results of their calls, which parallel calls leave off the chain.
type conversation struct {
	rows   []*row
	byUUID map[string]*row
	chain  []*row
	live   []*row
	// breaks are the rows on the chain whose parent is missing. The chain goes on
	// from the row before each, so that no break hides the faults behind it.
	breaks    []*row
	byMessage map[string][]*row
	halves    map[halfKey][]*row
	rounds    map[rowHalf]int
	compacted int // the index of the last boundary
}

type rowHalf struct {
	row *row
	id  string
}

func resume(rows []*row) *conversation {
	c := &conversation{rows: rows, rounds: map[rowHalf]int{}, byUUID: map[string]*row{}, byMessage: map[string][]*row{}, halves: map[halfKey][]*row{}}
	for i, r := range rows {
		r.standing = (standing{index: i})
		if r.dialect == Claude {
			r.twin = c.byUUID[r.uuid]
			if r.twin != nil {
				r.twin.shadowed = true
			}
			c.byUUID[r.uuid] = r
		}
	}
	calls := map[string]int{}
	for _, r := range rows {
		if r.dialect != Claude || r.shadowed {
			continue
		}
		r.up = c.byUUID[r.parent]
		if r.messageID != "" {
			c.byMessage[r.messageID] = append(c.byMessage[r.messageID], r)
		}
		c.addHalves(r, calls)
	}
	c.relinkPreserved()
	c.findRoots()
	c.walkBack(c.leaf())
	c.gather()
	return c
}

// maxLikeHalves bounds the results of one call that are told apart. All but one are faults.
const maxLikeHalves = 16

func (c *conversation) addHalves(r *row, calls map[string]int) {
	for _, b := range r.blocks {
		if b.kind == thinkingBlock {
			continue
		} else if b.kind == callBlock {
			calls[b.id]++
		}
		key := halfKey{b.id, b.kind, max(0, calls[b.id]-1)}
		if key.round > 0 {
			c.rounds[rowHalf{r, b.id}] = key.round
		}
		if len(c.halves[key]) < maxLikeHalves {
			c.halves[key] = append(c.halves[key], r)
		}
	}
}

// relinkPreserved puts the messages that the last compaction kept after its anchor.
func (c *conversation) relinkPreserved() {
	var p *preserved
	for _, r := range c.rows {
		if r.role == boundary {
			p = r.preserved
			c.compacted = r.index
		}
	}
	if p == nil {
		return
	}
	anchor := c.byUUID[p.anchor]
	head := c.byUUID[p.head]
	tail := c.byUUID[p.tail]
	kept := map[*row]bool{head: true}
	for _, uuid := range p.uuids {
		if r := c.byUUID[uuid]; r != nil && anchor != nil && r != anchor && !kept[r] {
			r.up = tail
			kept[r] = true
			if head == nil {
				head = r
			}
			tail = r
		}
	}
	if anchor == nil || head == nil || tail == nil {
		return
	}
	for _, r := range c.rows {
		if r.up == anchor && !kept[r] {
			r.up = tail
		}
	}
	head.up = anchor
}

// findRoots gives each row its root and depth. It cuts a loop of parents at its first row in the file.
func (c *conversation) findRoots() {
	for _, start := range c.rows {
		var path []*row
		r := start
		for ; r != nil && r.root == nil && r.depth == 0; r = r.up {
			path = append(path, r)
			r.depth = -1
		}
		if r != nil && r.depth < 0 {
			first := slices.MinFunc(path[slices.Index(path, r):], func(a, b *row) int { return a.index - b.index })
			first.up = nil
			// The part of the loop that lies above the cut comes out below it.
			path = slices.Concat(path[slices.Index(path, first)+1:], path[:slices.Index(path, first)+1])
		}
		for _, r := range slices.Backward(path) {
			r.root = r
			r.depth = 1
			if r.up != nil {
				r.root = r.up.root
				r.depth = r.up.depth + 1
			}
		}
	}
}

// leaf returns the end of the branch that has the last message. Lines are not in causal order.
func (c *conversation) leaf() (leaf *row) {
	children := map[*row]*row{}
	for _, r := range c.rows {
		// A subagent's messages count only in a file of its own.
		if r.dialect == Claude && r.isMessage() && r.twin == nil && (leaf == nil || leaf.sidechain || !r.sidechain) {
			leaf = c.byUUID[r.uuid]
		}
		if r.up != nil && r.sidechain == r.up.sidechain && (r.role != progress || children[r.up] == nil) {
			children[r.up] = r
		}
	}
	for children[leaf] != nil {
		leaf = children[leaf]
	}
	return leaf
}

func (c *conversation) walkBack(r *row) {
	walked := map[*row]bool{}
	for r != nil {
		c.chain = append(c.chain, r)
		r.onChain = true
		before := r.up
		// A summary stands for all that came before it.
		if before == nil && r.parent != "" && !r.summary && r.role != boundary {
			walked[r] = true
			before = c.before(r, walked)
			if before != nil {
				c.breaks = append(c.breaks, r)
			}
		}
		if before != nil {
			before.next = r
		}
		r = before
	}
	slices.Reverse(c.chain)
}

// before returns the record before r that is not under any of the walked roots.
func (c *conversation) before(r *row, walked map[*row]bool) *row {
	for _, earlier := range slices.Backward(c.rows[:r.index]) {
		if earlier.dialect == Claude && !earlier.shadowed && earlier.role != progress && earlier.sidechain == r.sidechain && !walked[earlier.root] {
			return earlier
		}
	}
	return nil
}

func (c *conversation) gather() {
	lastPart := map[string]*row{}
	var turn, joined int32
	var speaker *row
	answered := true
	for _, r := range c.chain {
		if r.role == assistant && (speaker == nil || r.messageID != speaker.messageID || r.messageID == "" && answered) {
			turn++
			if answered {
				joined++
			}
		}
		if r.role == assistant {
			speaker = r
			answered = false
			lastPart[r.messageID] = r
		}
		r.turn = turn
		r.joined = joined
		answered = answered || r.role == user
	}
	for _, r := range c.chain {
		c.admit(r, r)
		if lastPart[r.messageID] == r {
			for _, part := range c.byMessage[r.messageID] {
				c.admit(part, r)
			}
		}
	}
}

// admit makes r live, and those results of its calls that are off the chain.
func (c *conversation) admit(r, with *row) {
	if r.live {
		return
	}
	c.live = append(c.live, r)
	r.live = true
	r.turn = with.turn
	r.joined = with.joined
	for _, b := range r.blocks {
		if result := c.half(r, b.id, resultBlock); b.kind == callBlock && result != nil && !result.onChain && result.role == user {
			c.admit(result, with)
		}
	}
}

// half returns the row with that half of a pair that another row has a half of, or nil. Of several, the first that counts most.
func (c *conversation) half(of *row, id string, kind blockKind) (best *row) {
	for _, r := range c.halves[halfKey{id, kind, c.rounds[rowHalf{of, id}]}] {
		if best == nil || r.onChain && !best.onChain || r.live && !best.live && !best.onChain {
			best = r
		}
	}
	return best
}
