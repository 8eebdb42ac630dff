package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// The figures of a page stand between these two lines.
const (
	beginMark = "<!-- figures -->\n"
	endMark   = "<!-- end of figures -->\n"
)

// Write puts results.json, results.md and the charts in dir.
func (r *Report) Write(dir string) error {
	if err := r.writeData(dir); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "results.md"), []byte(r.Markdown(".")), 0o644)
}

// Publish replaces the figures in the page NAME.md, and puts results.json and the charts in the folder NAME.
func (r *Report) Publish(page string) error {
	text, err := os.ReadFile(page)
	if err != nil {
		return err
	}
	before, rest, _ := strings.Cut(string(text), beginMark)
	_, after, found := strings.Cut(rest, endMark)
	if !found {
		return fmt.Errorf("%s needs the lines %q and %q", page, beginMark, endMark)
	}
	dir := strings.TrimSuffix(page, ".md")
	if err := r.writeData(dir); err != nil {
		return err
	}
	return os.WriteFile(page, []byte(before+beginMark+r.Markdown(filepath.Base(dir))+"\n"+endMark+after), 0o644)
}

func (r *Report) writeData(dir string) error {
	data, err := json.MarshalIndent(r, "", "  ")
	err = errors.Join(err, os.MkdirAll(dir, 0o755))
	if err != nil {
		return err
	}
	for _, row := range r.Rows {
		if row.Charted {
			err = errors.Join(err, row.chart(dir))
		}
	}
	return errors.Join(err, os.WriteFile(filepath.Join(dir, "results.json"), append(data, '\n'), 0o644))
}
