package agent

import (
	"path/filepath"
	"strings"
)

// Sandbox is where an agent keeps transcripts when it runs in a sandbox of its own, in which hooks cannot record.
type Sandbox struct {
	// GOOS is the platform that has the sandbox.
	GOOS string
	// Writable is the folder, beside the agent's own, that the sandbox may write to. Folder is below it.
	Writable, Folder string
}

// SandboxTranscripts returns the sandbox's folder of transcripts, given the agent's own folder, or "" if it has no sandbox.
func (a *Agent) SandboxTranscripts(dir string) string {
	if a.Sandbox == nil {
		return ""
	}
	return filepath.Join(filepath.Dir(dir), a.Sandbox.Writable, a.Sandbox.Folder)
}

// SandboxRoot returns the folder that an agent's sandbox may write to, if path is in or at
// a folder that SandboxTranscripts names, and otherwise "". No link below it can be trusted.
func SandboxRoot(path string) string {
	for _, a := range table {
		if root := a.Sandbox.rootOf(path); root != "" {
			return root
		}
	}
	return ""
}

func (s *Sandbox) rootOf(path string) string {
	if s == nil {
		return ""
	}
	user, _, found := strings.Cut(path+"/", "/"+s.Writable+"/"+s.Folder+"/")
	if !found {
		return ""
	}
	return user + "/" + s.Writable
}
