package main

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

const (
	pythonHook = `import json, sys; print(json.dumps(json.load(sys.stdin), separators=(",", ":")))`
	nodeHook   = `const fs = require("fs"); fs.writeSync(1, JSON.stringify(JSON.parse(fs.readFileSync(0, "utf8"))) + "\n")`
)

// hookPeers are the usual ways to record a hook's event. None of them syncs.
func (h *harness) hookPeers() []timed {
	return slices.DeleteFunc([]timed{
		h.printingHook("cat >>", "cat"),
		h.printingHook("jq", "jq", "--compact-output", "."),
		h.sqliteHook(),
		h.printingHook("Python", "python3", "-I", "-S", "-c", pythonHook),
		h.printingHook("Node", "node", "--eval", nodeHook),
	}, func(c timed) bool { return !h.peers.MatchString(c.name) })
}

// printingHook is given its output already open, which spares it the shell that >> needs.
func (h *harness) printingHook(name, program string, arguments ...string) timed {
	path, missing := h.find(program)
	output, err := os.OpenFile(filepath.Join(h.dir, program), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	c := recorder(name, toolEvent(program), func() *exec.Cmd {
		cmd := h.command(path, arguments...)
		cmd.Stdout, cmd.Err = output, cmp.Or(err, cmd.Err)
		return cmd
	}, func() ([]byte, error) {
		defer output.Close()
		return os.ReadFile(output.Name())
	})
	c.missing = missing
	return c
}

// sqliteHook keeps the rollback journal, since a lone process would set up and checkpoint a WAL every time.
func (h *harness) sqliteHook() timed {
	const database = "hook.db"
	path, missing := h.find("sqlite3")
	c := recorder("sqlite3", toolEvent("sqlite3"), func() *exec.Cmd {
		return h.command(path, "-init", os.DevNull, database, "PRAGMA synchronous = OFF; CREATE TABLE IF NOT EXISTS log (event)",
			".mode ascii", `.separator \037 \n`, ".import /dev/stdin log")
	}, func() ([]byte, error) {
		return h.command(path, "-init", os.DevNull, database, "SELECT event FROM log").Output()
	})
	c.missing = missing
	return c
}
