package transcript

import (
	"bytes"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// Namer is a dialect whose agent keeps the names that people give to sessions in one file for all of them.
type Namer interface {
	// NamesFile is that file's name, in the agent's folder.
	NamesFile() string
	// ParseName reads one of its records.
	ParseName(record *Object) Naming
}

// Naming is a name that a person gave to a session. A later one replaces it.
type Naming struct {
	Session, Name string
	Time          time.Time
}

// NamingIn reads a line of the file at path. It reports false unless that is a file of names, and the line names a session.
func NamingIn(path string, line []byte) (Naming, bool) {
	for _, d := range dialects {
		namer, names := d.(Namer)
		if !names || fileName(path) != namer.NamesFile() {
			continue
		}
		line = bytes.TrimPrefix(line, []byte(byteOrderMark))
		naming := namer.ParseName(objectOf(gjson.Parse(asString(line))))
		naming.Session = strings.ToValidUTF8(naming.Session, "\ufffd")
		return naming, naming.Session != "" && len(naming.Session) <= maxTitleBytes && gjson.ValidBytes(line)
	}
	return Naming{}, false
}
