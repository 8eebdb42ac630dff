package report

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Amend publishes the rows of a run that had only some, and keeps the page's others.
func (r *Report) Amend(page string) error {
	dir := strings.TrimSuffix(page, ".md")
	data, err := os.ReadFile(filepath.Join(dir, "results.json"))
	if err != nil {
		return fmt.Errorf("%w; publish a whole run first", err)
	}
	var all Report
	if err := json.Unmarshal(data, &all); err != nil {
		return fmt.Errorf("%s/results.json: %w", dir, err)
	}
	// The page names one machine for all of its rows.
	if was, is := all.Machine, r.Machine; was.CPU != is.CPU || was.Cores != is.Cores || was.FileSystem != is.FileSystem {
		return fmt.Errorf("%s has the figures of another machine; publish a whole run", page)
	}
	for i := range all.Rows {
		_, err := os.Stat(filepath.Join(dir, all.Rows[i].chartName()))
		all.Rows[i].Charted = err == nil
	}
	for _, row := range r.Rows {
		if i := slices.IndexFunc(all.Rows, func(old Row) bool { return old.Name == row.Name }); i >= 0 {
			all.Rows[i] = row
		} else {
			all.Rows = append(all.Rows, row)
		}
	}
	maps.Copy(all.Machine.Versions, r.Machine.Versions)
	return all.Publish(page)
}
