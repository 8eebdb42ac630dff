package restore

import (
	"strings"
	"testing"
)

func TestASessionOfGeminisSandboxResumesInIt(t *testing.T) {
	t.Setenv("GEMINI_CLI_HOME", "/nowhere")
	for _, test := range []struct{ goos, recorded, folder, command string }{
		{"darwin", "/Users/a/.cache/.gemini/tmp", "/nowhere/.cache/.gemini/tmp/", "gemini --sandbox --resume s"},
		{"darwin", "/Users/a/.gemini/tmp", "/nowhere/.gemini/tmp/", "gemini --resume s"},
		{"linux", "/Users/a/.cache/.gemini/tmp", "/nowhere/.gemini/tmp/", "gemini --resume s"},
	} {
		path, command, err := locate("gemini", test.goos, target{id: "s", cwd: "/w", path: test.recorded + "/w/chats/session-1.jsonl"})
		if err != nil || !strings.HasPrefix(path, test.folder) || command != test.command {
			t.Errorf("%+v gives %s, %q, %v", test, path, command, err)
		}
	}
}
