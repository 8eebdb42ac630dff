package ducklake

// Notes are the caller's own values, by name. They change with the rows of an
// [Lake.Append], and outlive every snapshot. An empty one is no note.
type Notes map[string]string

// Note returns a note, or "" if there is none.
func (l *Lake) Note(name string) (note string, err error) {
	err = l.view(func(t *tx) { t.one(`SELECT note FROM reel_notes WHERE name = ?`, []any{name}, &note) })
	return note, err
}

// Notes returns several notes as they were at one moment.
func (l *Lake) Notes(names ...string) (Notes, error) {
	notes := Notes{}
	err := l.view(func(t *tx) {
		for _, name := range names {
			var note string
			t.one(`SELECT note FROM reel_notes WHERE name = ?`, []any{name}, &note)
			notes[name] = note
		}
	})
	return notes, err
}

func (t *tx) putNotes(notes Notes) {
	for name, note := range notes {
		if note == "" {
			t.exec(`DELETE FROM reel_notes WHERE name = ?`, name)
		} else {
			t.exec(`INSERT OR REPLACE INTO reel_notes VALUES (?, ?)`, name, []byte(note))
		}
	}
}
