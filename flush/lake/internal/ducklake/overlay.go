package ducklake

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/reel/reel/ring/durable"
)

const (
	// walName holds the commits that SQLite has not yet moved into the catalog.
	walName = catalogName + "-wal"
	// catalogReads bounds the attempts to read a catalog that a writer keeps changing.
	catalogReads = 100
)

// ReadOnly reports whether this process may not write the lake in dir, or not create it.
// [Open] needs to write even for a reader, since SQLite does.
func ReadOnly(dir string) bool {
	for _, name := range []string{catalogName, lockName} {
		if forbidden(unix.Access(filepath.Join(dir, name), unix.W_OK)) {
			return true
		}
	}
	err := unix.Access(dir, unix.W_OK)
	for errors.Is(err, fs.ErrNotExist) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
		err = unix.Access(dir, unix.W_OK)
	}
	return forbidden(err)
}

func forbidden(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS)
}

// Overlay makes the empty folder dir a writable lake with the snapshots of the lake in
// source, which it only reads. It copies the catalog and links to the data files. Those
// stay until release is called. If source has no lake, dir stays empty.
func Overlay(ctx context.Context, source, dir string) (release func() error, err error) {
	source, err = filepath.Abs(source)
	if err != nil {
		return nil, err
	}
	folder, err := os.Open(source)
	if errors.Is(err, fs.ErrNotExist) {
		return func() error { return nil }, nil
	}
	if err != nil {
		return nil, err
	}
	folder, err = await(ctx, folder, durable.Shared)
	if err != nil {
		return nil, err
	}
	// In this order, each file that the copy names is there to be linked.
	err = copyCatalog(source, dir)
	if err == nil {
		err = linkDataFiles(source, dir)
	}
	if err != nil {
		return nil, errors.Join(err, folder.Close())
	}
	return folder.Close, nil
}

// catalogFiles are the bytes of a catalog. A file that does not exist has none.
type catalogFiles struct{ database, wal []byte }

func copyCatalog(source, dir string) error {
	files, err := readSteadyCatalog(source)
	if err != nil || files.database == nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, catalogName), files.database, 0o600); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, walName), files.wal, 0o600)
}

// readSteadyCatalog reads until it gets the same bytes twice. A lake that is read-only
// here may have a writer elsewhere, as it has behind a container's read-only mount.
func readSteadyCatalog(dir string) (catalogFiles, error) {
	previous, err := readCatalog(dir)
	if err != nil {
		return catalogFiles{}, err
	}
	for range catalogReads {
		current, err := readCatalog(dir)
		if err != nil {
			return catalogFiles{}, err
		}
		if bytes.Equal(current.database, previous.database) && bytes.Equal(current.wal, previous.wal) {
			return current, nil
		}
		previous = current
	}
	return catalogFiles{}, fmt.Errorf("%s keeps changing; try again when its writer is less busy", catalogName)
}

func readCatalog(dir string) (catalogFiles, error) {
	database, err := readIfExists(filepath.Join(dir, catalogName))
	if err != nil {
		return catalogFiles{}, err
	}
	wal, err := readIfExists(filepath.Join(dir, walName))
	return catalogFiles{database: database, wal: wal}, err
}

func readIfExists(path string) ([]byte, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return content, err
}

// linkDataFiles makes real folders, so that new files go into dir and never into source.
func linkDataFiles(source, dir string) error {
	return fs.WalkDir(os.DirFS(source), dataName, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist): // a lake whose rows are all inlined has no data folder
			return nil
		case err != nil:
			return err
		case entry.IsDir():
			return durable.MkdirAll(filepath.Join(dir, path))
		default:
			return os.Symlink(filepath.Join(source, path), filepath.Join(dir, path))
		}
	})
}
