package peer

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"

	_ "github.com/mattn/go-sqlite3" // the C library, which is faster than its translation to Go
)

// SQLite commits a prepared INSERT for each line, in WAL mode. With synchronous=NORMAL
// every checkpoint would wait for the disk, so that is off, and Sync syncs the two files.
var SQLite = Kind{Name: "SQLite", Create: openSQLite, Join: openSQLite}

type sqlite struct {
	polled
	db     *sql.DB
	insert *sql.Stmt
	// files stay open, since closing one would drop SQLite's locks on it.
	files [2]*os.File
	read  int64
}

func openSQLite(dir string) (_ Log, err error) {
	path, s := filepath.Join(dir, "log.db"), &sqlite{}
	s.db, err = sql.Open("sqlite3", path+"?_journal_mode=WAL&_synchronous=OFF&_busy_timeout=60000&_mutex=no")
	if err != nil {
		return nil, err
	}
	s.db.SetMaxOpenConns(1)
	_, err = s.db.Exec("CREATE TABLE IF NOT EXISTS log (seq INTEGER PRIMARY KEY, line BLOB)")
	if err != nil {
		return nil, err
	}
	s.insert, err = s.db.Prepare("INSERT INTO log (line) VALUES (?)")
	if err != nil {
		return nil, err
	}
	s.files[0], err = os.Open(path + "-wal")
	if err != nil {
		return nil, err
	}
	s.files[1], err = os.Open(path)
	return s, err
}

func (s *sqlite) Append(line []byte) error {
	_, err := s.insert.Exec(line)
	return err
}

func (s *sqlite) Sync() error { return errors.Join(syncData(s.files[0]), syncData(s.files[1])) }

func (s *sqlite) Read(visit func([]byte)) error {
	rows, err := s.db.Query("SELECT seq, line FROM log WHERE seq > ? ORDER BY seq", s.read)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var line sql.RawBytes
		if err := rows.Scan(&s.read, &line); err != nil {
			return err
		}
		visit(line)
	}
	return rows.Err()
}

func (s *sqlite) Close() error {
	return errors.Join(s.insert.Close(), s.db.Close(), s.files[0].Close(), s.files[1].Close())
}
