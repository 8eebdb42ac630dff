package ducklake

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// Latest stands for the newest snapshot.
const Latest int64 = -1

// Snapshot is the lake as one commit left it.
type Snapshot struct {
	ID   int64
	Time time.Time
	// Changes are in the format's words, such as "inlined_insert:1".
	Changes string
}

// Snapshots returns those that have not expired, oldest first.
func (l *Lake) Snapshots() (snapshots []Snapshot, err error) {
	err = l.view(func(t *tx) { snapshots = t.snapshots() })
	return snapshots, err
}

func (t *tx) snapshots() (snapshots []Snapshot) {
	var s Snapshot
	t.each(`SELECT snapshot_id, snapshot_time, coalesce(changes_made, '')
		FROM ducklake_snapshot LEFT JOIN ducklake_snapshot_changes USING (snapshot_id) ORDER BY snapshot_id`,
		nil, []any{&s.ID, (*timeText)(&s.Time), &s.Changes}, func() { snapshots = append(snapshots, s) })
	return snapshots
}

// Names returns the names of the tables and views that any snapshot has, by id.
func (l *Lake) Names() (map[int64]string, error) {
	names := map[int64]string{}
	var id int64
	var name string
	err := l.view(func(t *tx) {
		t.each(`SELECT table_id, table_name FROM ducklake_table UNION ALL SELECT view_id, view_name FROM ducklake_view`,
			nil, []any{&id, &name}, func() { names[id] = name })
	})
	return names, err
}

// Resolve returns the id of a snapshot, or of the [Latest]. It fails if there is no such snapshot.
func (l *Lake) Resolve(snapshot int64) (id int64, err error) {
	err = l.view(func(t *tx) { id = t.resolve(snapshot) })
	return id, err
}

// resolve returns the id of a snapshot that exists.
func (t *tx) resolve(id int64) int64 {
	if id == Latest {
		return t.begin().id - 1
	}
	if !t.exists(`SELECT 1 FROM ducklake_snapshot WHERE snapshot_id = ?`, id) {
		t.fail(fmt.Errorf("%w: %d", ErrNoSnapshot, id))
	}
	return id
}

// commit is a snapshot in the making.
type commit struct {
	id, schemaVersion, nextCatalogID, nextFileID int64
	time                                         time.Time
	changes                                      []string
}

func now() time.Time { return time.Now().Truncate(time.Microsecond) }

// begin starts the next snapshot. Its time is after the last one's even if the
// clock was set back, or travel by time would be ambiguous.
func (t *tx) begin() *commit {
	c := &commit{}
	if !t.one(`SELECT snapshot_id + 1, snapshot_time, schema_version, next_catalog_id, next_file_id
		FROM ducklake_snapshot ORDER BY snapshot_id DESC LIMIT 1`,
		nil, &c.id, (*timeText)(&c.time), &c.schemaVersion, &c.nextCatalogID, &c.nextFileID) {
		t.fail(damaged(catalogName, errors.New("it has no snapshot")))
	}
	c.time = c.time.Add(time.Microsecond)
	if now().After(c.time) {
		c.time = now()
	}
	return c
}

func (c *commit) catalogID(change, name string) int64 {
	c.changes = append(c.changes, change+`:"main".`+quoteName(name))
	c.nextCatalogID++
	return c.nextCatalogID - 1
}

// fileID is also called for inlined rows, which have no file: DuckDB caches a
// table's statistics until the next file id changes.
func (c *commit) fileID(change string, table *stored) int64 {
	c.changes = append(c.changes, fmt.Sprintf("%s:%d", change, table.id))
	c.nextFileID++
	return c.nextFileID - 1
}

func (t *tx) commit(c *commit) {
	t.exec(`INSERT INTO ducklake_snapshot VALUES (?, ?, ?, ?, ?)`, c.id, formatTime(c.time), c.schemaVersion, c.nextCatalogID, c.nextFileID)
	t.exec(`INSERT INTO ducklake_snapshot_changes (snapshot_id, changes_made) VALUES (?, ?)`, c.id, strings.Join(c.changes, ","))
}
