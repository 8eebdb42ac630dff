// Package jsonedit adds and removes values in a JSON file that a person keeps, and
// leaves every other byte as it is. Removing what was added gives the text back.
package jsonedit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

const byteOrderMark = "\xef\xbb\xbf"

// stringOrComment takes strings too, since one may hold what looks like a comment.
var stringOrComment = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|//[^\r\n]*|/\*(?s:.*?)\*/`)

// Document is a JSON object. An edit makes the nodes that were found before it stale.
type Document struct {
	text string
	// bare is the text as blank leaves it: plain JSON, with everything at the same offset.
	bare string
}

// Parse reads an object. A blank text counts as an empty one. An error names the line.
func Parse(text []byte, allowComments bool) (*Document, error) {
	if bytes.IndexByte(text, 0) >= 0 {
		return nil, errors.New("has NUL bytes, as UTF-16 does; save it as UTF-8")
	}
	if len(bytes.Trim(text, " \t\r\n"+byteOrderMark)) == 0 {
		text = []byte("{}\n")
	}
	d := &Document{text: string(text), bare: blank(string(text))}
	for _, at := range stringOrComment.FindAllStringIndex(d.text, -1) {
		if d.text[at[0]] == '/' && !allowComments {
			return nil, d.errorAt(at[0], "a comment, which this file may not have")
		}
	}
	if bad, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(d.bare), new(json.RawMessage))); ok {
		return nil, d.errorAt(int(bad.Offset)-1, bad.Error())
	}
	return d, d.Want(d.Root(), Object)
}

// blank puts spaces in the place of comments and of the byte order mark.
func blank(text string) string {
	if rest, marked := strings.CutPrefix(text, byteOrderMark); marked {
		text = "   " + rest
	}
	return stringOrComment.ReplaceAllStringFunc(text, func(token string) string {
		if token[0] == '"' {
			return token
		}
		return strings.Repeat(" ", len(token))
	})
}

func (d *Document) errorAt(offset int, problem string) error {
	return fmt.Errorf("line %d: %s", 1+strings.Count(d.text[:max(offset, 0)], "\n"), problem)
}

// Bytes returns the text.
func (d *Document) Bytes() []byte { return []byte(d.text) }

// Shape is the bracket that opens a value.
type Shape byte

// The shapes of the values that hold others.
const (
	Object Shape = '{'
	List   Shape = '['
)

// Want fails if the node is there, and has another shape.
func (d *Document) Want(n Node, shape Shape) error {
	if !n.Exists() || n.Is(shape) {
		return nil
	}
	return d.errorAt(n.value.Index, "expected "+map[Shape]string{Object: "an object", List: "a list"}[shape])
}

// Node is a value, with its key if it has one. The zero Node is one that is not there.
type Node struct {
	Key   string
	value gjson.Result
	start int // of the key, or else the value
}

// Root returns the outermost value.
func (d *Document) Root() Node {
	raw := strings.TrimLeft(d.bare, " \t\r\n")
	n := Node{value: gjson.Parse(strings.TrimSpace(raw)), start: len(d.bare) - len(raw)}
	n.value.Index = n.start
	return n
}

// Exists is false for the zero Node.
func (n Node) Exists() bool { return n.value.Exists() }

// Is reports whether the node has that shape.
func (n Node) Is(shape Shape) bool { return n.Exists() && n.value.Raw[0] == byte(shape) }

// String returns a string's text, or else the value's JSON.
func (n Node) String() string { return n.value.String() }

// Value returns the node as plain JSON, with no comments.
func (n Node) Value() gjson.Result { return n.value }

func (n Node) end() int { return n.value.Index + len(n.value.Raw) }

// Children returns what an object or a list holds.
func (n Node) Children() (children []Node) {
	if n.Is(Object) || n.Is(List) {
		n.value.ForEach(func(key, value gjson.Result) bool {
			child := Node{value: value, start: value.Index}
			if n.Is(Object) {
				child.Key = key.Str
				child.start = key.Index
			}
			children = append(children, child)
			return true
		})
	}
	return children
}

// Get follows keys. Of two that are the same the last counts, as it does for JavaScript.
func (n Node) Get(keys ...string) Node {
	for _, key := range keys {
		children := n.Children()
		n = Node{}
		for _, child := range children {
			if child.Key == key {
				n = child
			}
		}
	}
	return n
}
