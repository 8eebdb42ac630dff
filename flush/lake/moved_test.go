package lake

import (
	"database/sql"
	"os"
	"path/filepath"
	"testing"
)

// DuckDB finds the data files by the catalog's absolute path.
func TestACopiedLakeNamesItsOwnFilesWithoutAWrite(t *testing.T) {
	original := Sink{Lake: Lake(t.TempDir()), Log: "log"}
	must(t, original.Write(t.Context(), blank(t, 1, 1)))
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(string(original.Lake))))

	_, err := Sink{Lake: Lake(dir), Log: "log"}.Position(t.Context())
	must(t, err)

	db, err := sql.Open("sqlite", filepath.Join(dir, "catalog.sqlite"))
	must(t, err)
	defer db.Close()
	var dataPath string
	must(t, db.QueryRow(`SELECT value FROM ducklake_metadata WHERE key = 'data_path'`).Scan(&dataPath))
	if dataPath != dir+"/data/" {
		t.Errorf("the lake in %s has its data in %s", dir, dataPath)
	}
}
