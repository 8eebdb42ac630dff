package ducklake

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// tx is a transaction on the catalog. After its first error it does nothing, and
// that error is the transaction's.
type tx struct {
	sql      *sql.Tx
	prepared map[string]*sql.Stmt
	err      error
}

func (t *tx) fail(err error) {
	if t.err == nil {
		t.err = err
	}
}

// exec returns the number of rows changed.
func (t *tx) exec(statement string, arguments ...any) (changed int64) {
	prepared := t.prepare(statement)
	if prepared == nil {
		return 0
	}
	result, err := prepared.Exec(arguments...)
	t.fail(err)
	if err == nil {
		changed, t.err = result.RowsAffected()
	}
	return changed
}

// prepare parses a statement once for the transaction. It returns nil if that has failed.
func (t *tx) prepare(statement string) *sql.Stmt {
	if t.err == nil && t.prepared[statement] == nil {
		t.prepared[statement], t.err = t.sql.Prepare(statement) // the transaction's end closes it
	}
	if t.err != nil {
		return nil
	}
	return t.prepared[statement]
}

// each scans every row of a query into the targets, and calls visit, which must not run the same query.
func (t *tx) each(query string, arguments, targets []any, visit func()) {
	prepared := t.prepare(query)
	if prepared == nil {
		return
	}
	rows, err := prepared.Query(arguments...)
	t.fail(err)
	if err != nil {
		return
	}
	defer rows.Close()
	for t.err == nil && rows.Next() {
		t.fail(rows.Scan(targets...))
		if t.err == nil {
			visit()
		}
	}
	t.fail(rows.Err())
}

// one scans a query of at most one row, and reports whether there was one.
func (t *tx) one(query string, arguments []any, targets ...any) (found bool) {
	t.each(query, arguments, targets, func() { found = true })
	return found
}

func (t *tx) exists(query string, arguments ...any) bool {
	return t.one("SELECT 1 WHERE EXISTS ("+query+")", arguments, new(int))
}

// transact commits unless body fails the transaction. It takes no context: each one
// is short, and database/sql would roll back behind the caller, after its locks are gone.
func transact(db *sql.DB, readOnly bool, body func(*tx)) error {
	begun, err := db.BeginTx(context.Background(), &sql.TxOptions{ReadOnly: readOnly})
	if err != nil {
		return err
	}
	t := &tx{sql: begun, prepared: map[string]*sql.Stmt{}}
	body(t)
	if t.err != nil {
		_ = begun.Rollback() // SQLite may have done so already
		return t.err
	}
	return begun.Commit()
}

func (l *Lake) view(body func(*tx)) error { return l.transact(true, body) }

func (l *Lake) update(body func(*tx)) error { return l.transact(false, body) }

func (l *Lake) transact(readOnly bool, body func(*tx)) error {
	err := transact(l.db, readOnly, func(t *tx) {
		t.checkFormat()
		if t.err == nil {
			body(t)
		}
	})
	if cause, ok := errors.AsType[*sqlite.Error](err); ok {
		switch cause.Code() & 0xff {
		case sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB: // the first is a missing table or column
			return damaged(catalogName, err)
		}
		return fmt.Errorf("%s: %w", catalogName, err)
	}
	return err
}

func (t *tx) checkFormat() {
	var version, encrypted sql.NullString
	t.one(`SELECT max(value) FILTER (WHERE key = 'version'), max(value) FILTER (WHERE key = 'encrypted') FROM ducklake_metadata`,
		nil, &version, &encrypted)
	if version.String != formatVersion {
		t.fail(unsupported("it is in DuckLake format %q, not %s", version.String, formatVersion))
	} else if encrypted.String == "true" {
		t.fail(unsupported("it is encrypted"))
	}
}
