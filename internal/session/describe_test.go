package session

import "testing"

func TestInput(t *testing.T) {
	for _, test := range []struct{ input, subject, rest string }{
		{`{"description":"Build","command":"make"}`, "make", "description: Build"},
		{`{"command":["bash","-c","make"]}`, "bash -c make", ""},
		{`{"file_path":"a.go","old_string":"a\nb","new_string":"c"}`, "a.go", "- a\n- b\n+ c"},
		{`{"todos":[{"text":"a\nb"}],"n":1}`, "", "todos:\n  1.\n    text:\n      a\n      b\nn: 1"},
		{"*** Begin Patch\n*** Add File: a.go\n+x", "a.go", "*** Begin Patch\n*** Add File: a.go\n+x"},
		{`{"torn`, `{"torn`, ""},
	} {
		if subject, rest := Input(test.input); subject != test.subject || rest != test.rest {
			t.Errorf("%s gives %q and %q", test.input, subject, rest)
		}
	}
}

func TestPrinted(t *testing.T) {
	for result, want := range map[string]string{
		"Chunk ID: 1\nWall time: 1 seconds\nProcess exited with code 0\nOutput:\nfine": "fine",
		"Exit code: 2\nWall time: 1 seconds\nOutput:\nno":                              "Exit code: 2\nno",
		`{"output":"fine","metadata":{"exit_code":0}}`:                                 "fine",
		"Input:\n1\nOutput:\n2":                                                        "Input:\n1\nOutput:\n2",
	} {
		if got := Printed(result); got != want {
			t.Errorf("%q gives %q", result, got)
		}
	}
}
