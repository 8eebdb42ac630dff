package ring

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheProgramInTheReadmeRuns(t *testing.T) {
	if os.Getenv("RING_TEST_EMULATOR") != "" {
		t.Skip("the go command is not emulated")
	}
	page, err := os.ReadFile("../README.md")
	must(t, err)
	_, rest, _ := strings.Cut(string(page), "```go\n")
	body, _, _ := strings.Cut(rest, "```")
	dir := t.TempDir()
	const head = `package main; import ("fmt"; "log"; "github.com/reel/reel/ring"); func main() {`
	must(t, os.WriteFile(filepath.Join(dir, "main.go"), []byte(head+"\n"+body+"}"), 0o600))
	build := exec.CommandContext(t.Context(), "go", "build", "-o", dir, filepath.Join(dir, "main.go"))
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	for _, want := range []string{"1 hello <nil>\n", "1 hello <nil>\n2 hello <nil>\n"} {
		run := exec.CommandContext(t.Context(), filepath.Join(dir, "main"))
		run.Dir = dir
		if got, err := run.Output(); err != nil || string(got) != want {
			t.Errorf("it printed %q: %v", got, err)
		}
	}
}
