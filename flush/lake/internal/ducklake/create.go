package ducklake

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"os"

	"github.com/google/uuid"

	"github.com/reel/reel/ring/durable"
)

//go:embed catalog.sql
var catalogSQL string

// create builds the catalog aside, so that nobody meets half of one.
func (l *Lake) create(ctx context.Context) error {
	if err := l.Lock(ctx); err != nil {
		return err
	}
	defer l.Unlock()
	if _, err := os.Stat(l.path(catalogName)); err == nil {
		return nil
	}
	if err := removeJournals(l.dir); err != nil {
		return err
	}
	return durable.Publish(l.path(catalogName), func(f *os.File) error {
		db, err := connect(f.Name(), "journal_mode(memory)", "synchronous(off)")
		if err != nil {
			return err
		}
		err = transact(db, false, l.populate)
		if err == nil {
			_, err = db.Exec("PRAGMA journal_mode = wal") // readers and the writer then never wait for each other
		}
		return errors.Join(err, db.Close())
	})
}

// dataPath is for DuckDB, which would look for a relative one in its working folder.
// This package always looks beside the catalog, so that a lake can be moved.
func (l *Lake) dataPath() string { return validText(l.path(dataName)) + "/" }

// UpdateDataPath points the catalog at the data beside it, if the lake has been moved or
// copied. Until then DuckDB reads the old folder. It writes only if the path is wrong.
func (l *Lake) UpdateDataPath() error {
	var moved bool
	err := l.view(func(t *tx) {
		moved = t.exists(`SELECT 1 FROM ducklake_metadata WHERE key = 'data_path' AND value != ?`, l.dataPath())
	})
	if err != nil || !moved {
		return err
	}
	return l.update(func(t *tx) { t.setDataPath(l.dataPath()) })
}

func (t *tx) setDataPath(path string) {
	t.exec(`UPDATE ducklake_metadata SET value = ?1 WHERE key = 'data_path' AND value != ?1`, path)
}

func (l *Lake) populate(t *tx) {
	t.exec(catalogSQL)
	t.exec(`INSERT INTO ducklake_metadata (key, value) VALUES ('version', ?), ('created_by', 'Reel'), ('data_path', ?), ('encrypted', 'false')`,
		formatVersion, l.dataPath())
	t.exec(`INSERT INTO ducklake_schema VALUES (0, ?, 0, NULL, 'main', 'main/', 1)`, uuid.NewString())
	t.commit(&commit{nextCatalogID: 1, time: now(), changes: []string{`created_schema:"main"`}})

	c := t.begin()
	c.schemaVersion++
	for _, table := range l.schema.Tables {
		t.createTable(c, table)
	}
	t.commit(c)

	if len(l.schema.Views) > 0 {
		c = t.begin()
		c.schemaVersion++
		for _, view := range l.schema.Views {
			t.createView(c, view)
		}
		t.commit(c)
	}
	t.putNotes(l.schema.Notes)
}

func (t *tx) createView(c *commit, view View) {
	t.checkNameIsFree(view.Name)
	t.exec(`INSERT INTO ducklake_view VALUES (?, ?, ?, NULL, 0, ?, 'duckdb', ?, '')`,
		c.catalogID("created_view", view.Name), uuid.NewString(), c.id, view.Name, view.SQL)
}

// checkNameIsFree keeps a replacement from hiding what a user has added.
func (t *tx) checkNameIsFree(name string) {
	isTaken := t.exists(`SELECT 1 FROM ducklake_table WHERE schema_id = 0 AND lower(table_name) = ?1 AND end_snapshot IS NULL
		UNION ALL SELECT 1 FROM ducklake_view WHERE schema_id = 0 AND lower(view_name) = ?1 AND end_snapshot IS NULL`, name)
	if isTaken {
		t.fail(fmt.Errorf("the name %s is needed, and another program has given it to a table or view; rename that", name))
	}
}

func (t *tx) createTable(c *commit, table Table) {
	t.checkNameIsFree(table.Name)
	id := c.catalogID("created_table", table.Name)
	t.exec(`INSERT INTO ducklake_table VALUES (?, ?, ?, NULL, 0, ?, ?, 1)`, id, uuid.NewString(), c.id, table.Name, table.Name+"/")
	t.exec(`INSERT INTO ducklake_schema_versions VALUES (?, ?, ?)`, c.id, c.schemaVersion, id)
	for _, f := range table.fields() {
		defaultKind := "literal"
		if f.Type == Map {
			defaultKind = ""
		}
		t.exec(`INSERT INTO ducklake_column VALUES (?1, ?2, NULL, ?3, ?1, ?4, ?5, NULL, 'NULL', 1, ?6, ?7, 'duckdb')`,
			f.id, c.id, id, f.Name, string(f.Type), sql.NullInt64{Int64: f.parent, Valid: f.parent != 0}, defaultKind)
	}
	inlined := fmt.Sprintf("ducklake_inlined_data_%d_%d", id, c.schemaVersion)
	t.exec(`INSERT INTO ducklake_inlined_data_tables VALUES (?, ?, ?)`, id, inlined, c.schemaVersion)
	t.exec(createInlinedSQL(inlined, table))
}
