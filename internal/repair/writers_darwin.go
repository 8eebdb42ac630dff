package repair

import (
	"bytes"
	"os/exec"
)

// openForWriting asks lsof, which comes with macOS, for each opener's access mode.
func openForWriting(path string) bool {
	fields, _ := exec.Command("/usr/sbin/lsof", "-F", "a", "--", path).Output() // it fails if there is none
	return bytes.Contains(fields, []byte("\naw")) || bytes.Contains(fields, []byte("\nau"))
}
