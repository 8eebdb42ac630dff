package ducklake

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	_ "modernc.org/sqlite" // the driver

	"github.com/reel/reel/ring/durable"
)

const (
	formatVersion = "1.0"
	catalogName   = "catalog.sqlite"
	dataName      = "data"
	lockName      = "writer.lock"

	replacementLockName = "update.lock"
)

// Lake is an open lake.
type Lake struct {
	dir    string
	schema Schema
	db     *sql.DB
	// folder holds the shared lock, and writer the exclusive one, if it was taken.
	folder, writer *os.File
}

// Open opens the lake in dir, and creates it if there is none.
func Open(ctx context.Context, dir string, schema Schema) (*Lake, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	l := &Lake{dir: dir, schema: schema}
	if err := l.open(ctx); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

func (l *Lake) open(ctx context.Context) (err error) {
	l.folder, err = lockFolder(ctx, l.dir, durable.Shared)
	if err != nil {
		return err
	}
	_, err = os.Stat(l.path(catalogName))
	if errors.Is(err, fs.ErrNotExist) {
		err = l.create(ctx)
	}
	if err == nil {
		l.db, err = connect(l.path(catalogName), "busy_timeout(30000)", "synchronous(full)", "fullfsync(on)")
	}
	return err
}

func connect(path string, pragmas ...string) (*sql.DB, error) {
	options := url.Values{"mode": {"rw"}, "_txlock": {"immediate"}, "_pragma": pragmas}
	return sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: options.Encode()}).String())
}

func (l *Lake) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(l.dir, name)
}

// Use names the tables and views from now on, for a lake that has others than it was opened with.
func (l *Lake) Use(schema Schema) { l.schema = schema }

// Close releases the locks.
func (l *Lake) Close() (err error) {
	if l.db != nil {
		err = l.db.Close()
	}
	l.Unlock()
	l.folder.Close()
	return err
}

// Destroy removes the lake in dir, whatever state it is in, once nobody has it open.
func Destroy(ctx context.Context, dir string) error {
	folder, err := lockFolder(ctx, dir, durable.Exclusive)
	if err != nil {
		return err
	}
	defer folder.Close()
	// The catalog must not outlive its files.
	if err := errors.Join(os.RemoveAll(filepath.Join(dir, catalogName)), durable.SyncDir(dir)); err != nil {
		return err
	}
	return errors.Join(removeJournals(dir), os.RemoveAll(filepath.Join(dir, dataName)))
}

// removeJournals keeps SQLite from applying a removed catalog's changes to a new one.
func removeJournals(dir string) (err error) {
	for _, suffix := range []string{"-wal", "-shm", "-journal"} {
		err = errors.Join(err, os.RemoveAll(filepath.Join(dir, catalogName+suffix)))
	}
	return errors.Join(err, durable.SyncDir(dir))
}
