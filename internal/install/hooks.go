package install

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/reel/reel/internal/agent"
	"github.com/reel/reel/internal/install/jsonedit"
)

// The agents nest alike: {"hooks": {EVENT: [group]}}.
type (
	group struct {
		Hooks []handler `json:"hooks"`
	}
	handler struct {
		Name    string `json:"name,omitempty"`
		Type    string `json:"type"`
		Command string `json:"command"`
		Timeout int64  `json:"timeout"`
	}
)

func (c contract) handler(event string, command Command) handler {
	drain := event == c.AwaitedEnd
	timeout := hookTimeout
	if drain || slices.Contains(c.Brief, event) {
		timeout = endTimeout
	}
	h := handler{Type: "command", Command: command.line(c.agent, drain), Timeout: int64(timeout / c.TimeoutUnit)}
	if c.Named {
		h.Name = agent.HookName
	}
	return h
}

// entry is one of Reel's handlers in a file, and what holds it.
type entry struct {
	hooks, event, group, node jsonedit.Node
	groupIndex, index         int
}

func (e entry) command() string { return e.node.Get("command").String() }

// installed is false for an entry that a person wrote.
func (e entry) installed() bool { return strings.HasSuffix(e.command(), harmless) }

func (e entry) differsOnlyInCommand(want handler) bool {
	sameTimeout := e.node.Get("timeout").String() == strconv.FormatInt(want.Timeout, 10)
	return sameTimeout && e.node.Get("name").String() == want.Name && e.group.Get("matcher").String() == ""
}

// entries returns Reel's handlers in the order of the file.
func entries(d *jsonedit.Document) (found []entry) {
	hooks := d.Root().Get("hooks")
	for _, event := range hooks.Children() {
		for g, group := range event.Children() {
			for i, node := range group.Get("hooks").Children() {
				e := entry{hooks, event, group, node, g, i}
				if programOf(e.command()) != "" {
					found = append(found, e)
				}
			}
		}
	}
	return found
}

// remove also takes out the group, the event and the hooks, as far as the entry is all that they have.
func (e entry) remove(d *jsonedit.Document) {
	switch {
	case !d.HoldsOne(e.group.Get("hooks")) || d.HasComment(e.group):
		d.Remove(e.node)
	case !d.HoldsOne(e.event):
		d.Remove(e.group)
	case !d.HoldsOne(e.hooks):
		d.Remove(e.event)
	default:
		d.Remove(e.hooks)
	}
}

// with returns the text with the hooks for command, and no other of Reel's for those events. One that
// is there stays where it is and a new one comes last, since Codex trusts hooks by their positions.
func (c contract) with(text []byte, command Command) ([]byte, error) {
	d, err := jsonedit.Parse(text, c.Comments)
	if err != nil {
		return nil, err
	}
	kept := map[string]bool{}
	for i := range slices.Backward(entries(d)) {
		e := entries(d)[i]
		want := c.handler(e.event.Key, command)
		managed := slices.Contains(c.Events, e.event.Key)
		if !managed && !e.installed() {
			continue
		}
		if kept[e.event.Key] || !managed || !e.differsOnlyInCommand(want) {
			e.remove(d)
			continue
		}
		kept[e.event.Key] = true
		if e.command() != want.Command {
			d.Replace(e.node.Get("command"), want.Command)
		}
	}
	for _, event := range c.Events {
		hooks := d.Root().Get("hooks")
		added := group{Hooks: []handler{c.handler(event, command)}}
		switch err := cmp.Or(d.Want(hooks, jsonedit.Object), d.Want(hooks.Get(event), jsonedit.List)); {
		case err != nil:
			return nil, err
		case kept[event]:
		case hooks.Get(event).Exists():
			d.Append(hooks.Get(event), "", added)
		case hooks.Exists():
			d.Append(hooks, event, []group{added})
		default:
			d.Append(d.Root(), "hooks", map[string][]group{event: {added}})
		}
	}
	return d.Bytes(), nil
}

// without returns the text with none of the hooks that an install writes.
func (c contract) without(text []byte) ([]byte, error) {
	d, err := jsonedit.Parse(text, c.Comments)
	if err != nil || !slices.ContainsFunc(entries(d), entry.installed) {
		return text, err
	}
	for i := range slices.Backward(entries(d)) {
		if e := entries(d)[i]; e.installed() {
			e.remove(d)
		}
	}
	return d.Bytes(), nil
}
