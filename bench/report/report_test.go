package report

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestPublishingReplacesOnlyTheFigures(t *testing.T) {
	limit := Of("limit", 500)
	limit.Reference = true
	row := Row{Name: "a/b", Work: "work", Unit: Nanoseconds, Charted: true, Series: []Series{
		Of("Reel", 3000, 1000, 2000), Of("slow", 8000), Of("fast", 1000), limit, {Name: "absent", Skipped: "needs absent"},
	}}
	row.Within("slow", 1)
	row.Within(row.BestPeer().Name, 1.5)
	row.Within("absent", 1)
	dir := t.TempDir()
	page := filepath.Join(dir, "page.md")
	if err := os.WriteFile(page, []byte("before\n"+beginMark+"stale\n"+endMark+"after\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := (&Report{Rows: []Row{row}}).Publish(page); err != nil {
		t.Fatal(err)
	}
	text, _ := os.ReadFile(page)
	for part, want := range map[string]int{
		"before\n": 1, "after\n": 1, "stale": 0, "(page/a-b.svg)": 1, "| Reel | 2 µs | 1 µs to 3 µs | 3 |": 1,
		"Reel / slow ≤ 1 | 0.25 | met": 1, "Reel / fast ≤ 1.5 | 2 | **missed**": 1, "Reel / absent": 0,
		"peer wins": 1, "| fast | 1 µs |  | 1 | 2 | **peer wins**": 1, "skipped: needs absent": 1,
	} {
		if got := strings.Count(string(text), part); got != want {
			t.Errorf("%q is there %d times, not %d:\n%s", part, got, want, text)
		}
	}
	if chart, err := os.ReadFile(filepath.Join(dir, "page", "a-b.svg")); !strings.Contains(string(chart), "8 µs") {
		t.Error("the chart lacks a label:", err)
	}
}

func TestAmendingKeepsTheOtherRows(t *testing.T) {
	row := func(name string, ns float64) Row {
		return Row{Name: name, Unit: Nanoseconds, Charted: name == "kept", Series: []Series{Of("Reel", ns)}}
	}
	machine := Machine{Cores: 2, Versions: map[string]string{}}
	page := filepath.Join(t.TempDir(), "page.md")
	if err := errors.Join(
		os.WriteFile(page, []byte(beginMark+endMark), 0o600),
		(&Report{Machine: machine, Rows: []Row{row("kept", 11), row("again", 22)}}).Publish(page),
		(&Report{Machine: machine, Rows: []Row{row("again", 33), row("new", 44)}}).Amend(page),
	); err != nil {
		t.Fatal(err)
	}
	if (&Report{Machine: Machine{Cores: 8}, Rows: []Row{row("kept", 55)}}).Amend(page) == nil {
		t.Error("another machine's row was taken")
	}
	text, _ := os.ReadFile(page)
	for part, want := range map[string]int{"11 ns": 1, "kept.svg": 1, "22 ns": 0, "33 ns": 1, "44 ns": 1, "55 ns": 0} {
		if got := strings.Count(string(text), part); got != want {
			t.Errorf("%q is there %d times, not %d:\n%s", part, got, want, text)
		}
	}
}
