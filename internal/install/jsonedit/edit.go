package jsonedit

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
)

const space = " \t\r\n"

// splice takes text that has no comment.
func (d *Document) splice(from, to int, text string) {
	d.text = d.text[:from] + text + d.text[to:]
	d.bare = d.bare[:from] + text + d.bare[to:]
}

// Append adds a value at the end of a list, or under key at the end of an object, laid out like its neighbours.
func (d *Document) Append(to Node, key string, value any) {
	children := to.Children()
	closer := to.end() - 1
	at := len(strings.TrimRight(d.text[:closer], space)) // past any comment
	newline, unit := d.style()
	indent := d.indentAt(to.start) + unit
	if len(children) > 0 && d.startsLine(children[len(children)-1].start) {
		indent = d.indentAt(children[len(children)-1].start)
	}
	if to.Is(Object) {
		key = encode(key, "", "") + ": "
	}
	added := "\n" + indent + key + encode(value, indent, unit)
	switch multiline := strings.Contains(d.text[to.start:closer], "\n"); {
	case !multiline && (len(children) > 0 || !d.startsLine(to.start) && to.start != d.Root().start):
		added = strings.TrimSuffix(key, " ") + encode(value, "", "")
	case !multiline:
		added += "\n" + d.indentAt(to.start)
	}
	d.splice(at, at, strings.ReplaceAll(added, "\n", newline))
	if len(children) > 0 {
		end := children[len(children)-1].end()
		d.splice(end, end, ",")
	}
}

// style returns the file's line ending and its step of indentation.
func (d *Document) style() (newline, unit string) {
	newline = "\n"
	if strings.Contains(d.text, "\r\n") {
		newline = "\r\n"
	}
	if members := d.Root().Children(); len(members) > 0 && d.startsLine(members[0].start) {
		unit = d.indentAt(members[0].start)
	}
	return newline, cmp.Or(unit, "  ")
}

func (d *Document) lineBefore(offset int) string {
	return d.text[strings.LastIndexByte(d.text[:offset], '\n')+1 : offset]
}

func (d *Document) indentAt(offset int) string {
	line := d.lineBefore(offset)
	return line[:len(line)-len(strings.TrimLeft(line, space))]
}

func (d *Document) startsLine(offset int) bool { return d.indentAt(offset) == d.lineBefore(offset) }

// Remove takes a child out, with its comma and the space before it. The comments around it stay.
func (d *Document) Remove(n Node) {
	from := len(strings.TrimRight(d.text[:n.start], space))
	to := n.end()
	before := len(strings.TrimRight(d.bare[:n.start], space)) - 1
	after := len(d.bare) - len(strings.TrimLeft(d.bare[to:], space))
	followed := d.bare[after] == ','
	if followed {
		d.splice(after, after+1, "")
	}
	// A comment that runs to the end of its line must not take in what comes next.
	if rest, _, _ := strings.Cut(d.text[to:], "\n"); strings.TrimSpace(rest) != "" && !strings.HasSuffix(blank(d.text[before+1:from]+"."), ".") {
		from = n.start
	}
	d.splice(from, to, "")
	if !followed && d.bare[before] == ',' {
		d.splice(before, before+1, "")
	}
}

// Replace puts a string in the place of a value.
func (d *Document) Replace(n Node, text string) {
	d.splice(n.value.Index, n.end(), encode(text, "", ""))
}

// HoldsOne reports whether an object or a list has one child, and no comment.
func (d *Document) HoldsOne(n Node) bool {
	return len(n.Children()) == 1 && !d.HasComment(n)
}

// HasComment reports whether there is one anywhere inside the node.
func (d *Document) HasComment(n Node) bool { return d.text[n.start:n.end()] != d.bare[n.start:n.end()] }

// encode writes on one line if unit is empty. It panics on a value that JSON cannot hold.
func encode(value any, indent, unit string) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(indent, unit)
	if encoder.Encode(value) != nil {
		panic(fmt.Sprintf("a %T is not JSON", value))
	}
	return strings.TrimSuffix(b.String(), "\n")
}
