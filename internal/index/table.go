package index

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/reel/reel/internal/repair"
	"github.com/reel/reel/internal/term"
)

const (
	// roomyWidth is the narrowest screen that has room for whole times.
	roomyWidth = 120
	// The title has what the other columns leave, or else looseTitleWidth.
	minTitleWidth, looseTitleWidth = 8, 80
	maxAgentWidth                  = 10
	gap                            = "  "
)

var healthStyles = map[repair.Health]term.Style{
	repair.Sound: term.Green, repair.NeedsRepair: term.Red, repair.Incomplete: term.Yellow, repair.Unchecked: term.Faint,
}

// WriteTable writes a line for each session, to fit the screen. It never cuts a prefix.
func WriteTable(output io.Writer, screen term.Screen, sessions []Session, now time.Time) error {
	narrow := 0 < screen.Width && screen.Width < roomyWidth
	rows := [][]string{{"SESSION", "AGENT", "LAST ACTIVE", "PROJECT", "SIZE", "HEALTH", "TITLE"}}
	projectWidth := 28
	if narrow {
		rows[0][2] = "ACTIVE"
		projectWidth = max(screen.Width/7, len("PROJECT"))
	}
	for _, s := range sessions {
		active := term.Time(s.End)
		if s.Untimed {
			active = "-"
		} else if narrow {
			active = ago(s.End, now)
		}
		rows = append(rows, []string{
			term.Escape(s.Prefix), term.Cut(term.Escape(cmp.Or(s.Handle, "-")), maxAgentWidth), active,
			term.Cut(term.Flat(projectName(s.Project)), projectWidth), term.Size(s.SizeBytes), term.Escape(string(s.Health)), term.Flat(cmp.Or(s.Title, "-")),
		})
	}
	const sizeColumn, titleColumn = 4, 6
	widths := make([]int, titleColumn)
	titleWidth := screen.Width
	for column := range widths {
		for _, row := range rows {
			widths[column] = max(widths[column], term.Width(row[column]))
		}
		titleWidth -= widths[column] + len(gap)
	}
	if screen.Width == 0 {
		titleWidth = looseTitleWidth
	}
	w := bufio.NewWriter(output)
	for i, row := range rows {
		row[sizeColumn] = fmt.Sprintf("%*s", widths[sizeColumn], row[sizeColumn])
		for column, width := range widths {
			row[column] = term.Pad(row[column], width)
		}
		row[titleColumn] = term.Cut(row[titleColumn], max(titleWidth, minTitleWidth))
		if i == 0 {
			fmt.Fprintln(w, screen.Paint(term.Bold, strings.Join(row, gap)))
			continue
		}
		row[0], row[titleColumn-1] = screen.Paint(term.Cyan, row[0]), screen.Paint(healthStyles[sessions[i-1].Health], row[titleColumn-1])
		fmt.Fprintln(w, strings.Join(row, gap))
	}
	return w.Flush()
}

// projectName returns a folder's name, with its parent's if it is only a number, as worktrees often are.
func projectName(dir string) string {
	name := filepath.Base(cmp.Or(dir, "-"))
	if strings.Trim(name, "0123456789") == "" {
		return filepath.Join(filepath.Base(filepath.Dir(dir)), name)
	}
	return name
}

func ago(t, now time.Time) string {
	const day = 24 * time.Hour
	switch age := now.Sub(t); {
	case age < 0, age >= 7*day:
		return t.Local().Format(time.DateOnly)
	case age < time.Hour:
		return fmt.Sprintf("%dm ago", age/time.Minute)
	case age < day:
		return fmt.Sprintf("%dh ago", age/time.Hour)
	default:
		return fmt.Sprintf("%dd ago", age/day)
	}
}
