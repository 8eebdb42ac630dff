package transcript

import (
	"bytes"
	"strings"

	"github.com/tidwall/gjson"
)

// Identify returns the agent that wrote a transcript ("claude", "codex" or
// "gemini") and the first session id in it, given its beginning. Both are empty
// if no record there names a session.
func Identify(head []byte) (agent, session string) {
	head = bytes.TrimPrefix(head, []byte(byteOrderMark))
	agent, session = identify(head)
	if agent != "" {
		return agent, session // the first line, or a Gemini chat saved as one document
	}
	for line := range bytes.Lines(head) {
		agent, session = identify(line)
		if agent != "" {
			break
		}
	}
	return agent, session
}

func identify(text []byte) (agent, session string) {
	object := gjson.Parse(asString(text))
	if !object.IsObject() {
		return "", ""
	}
	agent = "claude"
	session = object.Get("sessionId").Str
	if object.Get("type").Str == "session_meta" {
		agent = "codex"
		session = object.Get("payload.id").Str
	} else if object.Get("projectHash").Exists() {
		agent = "gemini"
	}
	if session == "" {
		return "", ""
	}
	return agent, strings.Clone(session)
}
