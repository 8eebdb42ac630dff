package transcript

import (
	"bytes"
	"cmp"

	"github.com/tidwall/gjson"
)

// Folders is what one line says of where its session ran. Each is empty if it does not say.
type Folders struct {
	// Current is the working folder at that record.
	Current string
	// First is the folder that the session began in, unless an earlier line has named one.
	First string
	// Alias is the agent's name for the project, which is not a path.
	Alias string
}

// FindFolders returns what any dialect would make of a line, which may be torn, or part of a document.
// It is for exclusions, which must hold even for a file whose agent cannot be told.
func FindFolders(line []byte) Folders {
	all := Unknown.FindFolders(line)
	for _, d := range dialects {
		found := d.FindFolders(line)
		all.Current = cmp.Or(all.Current, found.Current)
		all.First = cmp.Or(all.First, found.First)
		all.Alias = cmp.Or(all.Alias, found.Alias)
	}
	return all
}

// PossibleHooks returns the envelope that each dialect would read in a payload, which may be cut off. It too is for exclusions.
func PossibleHooks(payload []byte) []Hook {
	object := payloadObject(payload)
	var hooks []Hook
	for _, d := range dialects {
		hooks = append(hooks, d.ParseHook(eventOf(object), object))
	}
	return hooks
}

// textAt returns the string at a path whose last part is key. Most lines lack the key, and are not parsed.
func textAt(line []byte, key, path string) string {
	if !bytes.Contains(line, []byte(`"`+key+`"`)) {
		return ""
	}
	return gjson.GetBytes(line, path).Str
}
