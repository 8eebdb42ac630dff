package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"
)

// TestScripts runs each testdata/NAME.txtar in a scratch folder, $WORK, which is also $HOME.
// The language is testscript's, with the commands of scriptCommands. To run one script:
//
//	go test ./cmd/reel -run TestScripts/NAME
func TestScripts(t *testing.T) {
	t.Parallel()
	root, err := filepath.Abs("../..")
	must(t, err)
	testscript.Run(t, testscript.Params{
		Dir:  "testdata",
		Cmds: scriptCommands,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, scratchEnv(env.WorkDir)...)
			env.Setenv("CHECKOUT", root)
			env.Setenv("SESSION", resumable)
			env.Values[scriptTest{}] = env.T()
			return nil
		},
	})
}

// scriptTest is the key of a script's own test among its values.
type scriptTest struct{}

var scriptCommands = map[string]func(ts *testscript.TestScript, negated bool, arguments []string){
	"advice":   scriptCommand("advice CAUSE", 1, cmdAdvice),
	"backdate": scriptCommand("backdate FILE...", 1, cmdBackdate),
	"engine":   scriptCommand("engine", 0, cmdEngine),
	"exits":    scriptCommand("exits STATUS PROGRAM [ARGUMENT...]", 2, cmdExits),
	"expand":   scriptCommand("expand FILE...", 1, cmdExpand),
	"files":    scriptCommand("files COUNT PATTERN", 2, cmdFiles),
	"flip":     scriptCommand("flip PATTERN TEXT", 2, cmdFlip),
	"healthy":  scriptCommand("healthy", 0, cmdHealthy),
	"hook":     scriptCommand("hook PAYLOAD [FLAG...]", 1, cmdHook),
	"replace":  scriptCommand("replace FILE OLD NEW", 3, cmdReplace),
	"rows":     scriptCommand("rows KEY[:KEY...] [ROW...]", 1, cmdRows),
	"steps":    scriptCommand("steps SESSION", 1, cmdSteps),
	"turns":    scriptCommand("turns FILE FROM TO", 3, cmdTurns),
}

func scriptCommand(usage string, minArguments int, run func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, arguments []string) {
		if negated || len(arguments) < minArguments {
			ts.Fatalf("usage: %s", usage)
		}
		run(ts, arguments)
	}
}

// cmdAdvice runs the first command that the last output advises after the cause.
func cmdAdvice(ts *testscript.TestScript, arguments []string) {
	_, advice, _ := strings.Cut(ts.ReadFile("stdout"), arguments[0])
	match := quotedCommand.FindStringSubmatch(advice)
	if match == nil {
		ts.Fatalf("the output lacks %q, or advises no command after it", arguments[0])
	}
	ts.Check(ts.Exec("sh", "-ec", match[1]))
}

// cmdBackdate makes files look untouched for an hour.
func cmdBackdate(ts *testscript.TestScript, names []string) {
	for _, name := range names {
		ts.Check(os.Chtimes(ts.MkAbs(name), time.Time{}, hoursAgo(1)))
	}
}

// cmdEngine puts reel-sql on the PATH, or skips the script if there is no C++ compiler.
func cmdEngine(ts *testscript.TestScript, _ []string) {
	need(ts.Value(scriptTest{}).(testing.TB), "a C++ compiler", buildEngine())
	ts.Setenv("PATH", enginePath()+":"+ts.Getenv("PATH"))
}

// cmdExits is exec for a program that must end with one particular status.
func cmdExits(ts *testscript.TestScript, arguments []string) {
	status := 0
	err := ts.Exec(arguments[1], arguments[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if status != scriptNumber(ts, arguments[0]) {
		ts.Fatalf("the status is %d", status)
	}
}

// cmdExpand fills in the variables in files, as expandVariables does.
func cmdExpand(ts *testscript.TestScript, names []string) {
	for _, name := range names {
		scriptWrite(ts, name, expandVariables(ts, ts.ReadFile(name)))
	}
}

// cmdFiles requires that so many names match a glob.
func cmdFiles(ts *testscript.TestScript, arguments []string) {
	if paths := scriptGlob(ts, arguments[1]); len(paths) != scriptNumber(ts, arguments[0]) {
		ts.Fatalf("the matches are %v", paths)
	}
}

// cmdFlip changes one bit of the first file that matches a glob, where it has the text. The text may have Go's escapes.
func cmdFlip(ts *testscript.TestScript, arguments []string) {
	paths := scriptGlob(ts, arguments[0])
	if len(paths) == 0 {
		ts.Fatalf("no file matches")
	}
	text, err := strconv.Unquote(`"` + arguments[1] + `"`)
	ts.Check(err)
	ts.Check(flipBit(paths[0], text))
}

// cmdHealthy requires that every command that judges the home passes it.
func cmdHealthy(ts *testscript.TestScript, _ []string) {
	for _, command := range judges {
		ts.Check(ts.Exec("reel", command...))
	}
}

// cmdHook gives reel-hook a payload, with its variables filled in, and requires that it is silent and exits 0.
func cmdHook(ts *testscript.TestScript, arguments []string) {
	shell := []string{"-c", `printf %s "$0" | reel-hook "$@"`, expandVariables(ts, arguments[0])}
	ts.Check(ts.Exec("sh", append(shell, arguments[1:]...)...))
	if ts.ReadFile("stdout")+ts.ReadFile("stderr") != "" {
		ts.Fatalf("the hook is not silent")
	}
}

// cmdReplace replaces a text throughout a file, which must have it.
func cmdReplace(ts *testscript.TestScript, arguments []string) {
	name, old, fresh := arguments[0], arguments[1], arguments[2]
	content := ts.ReadFile(name)
	if !strings.Contains(content, old) {
		ts.Fatalf("%s lacks %q", name, old)
	}
	scriptWrite(ts, name, strings.ReplaceAll(content, old, fresh))
}

// cmdRows compares some keys of each JSON line in the last output, as in "rows seq:event 1:First 2:Second".
func cmdRows(ts *testscript.TestScript, arguments []string) {
	var rows []string
	for line := range strings.Lines(ts.ReadFile("stdout")) {
		if !gjson.Valid(line) {
			ts.Fatalf("a line is not JSON: %s", line)
		}
		var values []string
		for key := range strings.SplitSeq(arguments[0], ":") {
			values = append(values, gjson.Get(line, key).String())
		}
		rows = append(rows, strings.Join(values, ":"))
	}
	if !slices.Equal(rows, arguments[1:]) {
		ts.Fatalf("the rows are %q", rows)
	}
}

// cmdSteps prints what "reel show" has below its heading, without blank lines, times and durations.
func cmdSteps(ts *testscript.TestScript, arguments []string) {
	ts.Check(ts.Exec("reel", "show", arguments[0]))
	fromTheClock := regexp.MustCompile(`\d\d:\d\d:\d\d | \(\d.*\)|.*── \d.*\n`)
	fmt.Fprint(ts.Stdout(), fromTheClock.ReplaceAllString(belowHeading(ts.ReadFile("stdout")), ""))
}

// cmdTurns writes some turns of the session $SESSION. Turn N has "Prompt N.", the command "make N", "Output N." and "Reply N.".
func cmdTurns(ts *testscript.TestScript, arguments []string) {
	scriptWrite(ts, arguments[0], joinedTurns(scriptNumber(ts, arguments[1]), scriptNumber(ts, arguments[2])))
}

// expandVariables fills in $WORK, $SESSION and $NOW, which testscript leaves alone in quotes and in files.
func expandVariables(ts *testscript.TestScript, text string) string {
	now := time.Now().Format(time.RFC3339Nano)
	return strings.NewReplacer("$WORK", ts.Getenv("WORK"), "$SESSION", ts.Getenv("SESSION"), "$NOW", now).Replace(text)
}

func scriptNumber(ts *testscript.TestScript, text string) int {
	n, err := strconv.Atoi(text)
	ts.Check(err)
	return n
}

func scriptGlob(ts *testscript.TestScript, pattern string) []string {
	paths, err := filepath.Glob(ts.MkAbs(pattern))
	ts.Check(err)
	return paths
}

func scriptWrite(ts *testscript.TestScript, name, content string) {
	path := ts.MkAbs(name)
	ts.Check(os.MkdirAll(filepath.Dir(path), 0o700))
	ts.Check(os.WriteFile(path, []byte(content), 0o600))
}
