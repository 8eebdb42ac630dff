package ducklake

import (
	"errors"
	"fmt"
)

var (
	// ErrUnsupported reports a lake that another program has changed in a way that this package cannot read.
	ErrUnsupported = errors.New("changed in a way that Reel cannot read")
	// ErrDamaged reports a catalog or a data file that is not what was written.
	ErrDamaged = errors.New("damaged")
	// ErrNoSnapshot reports a snapshot that has expired or never was.
	ErrNoSnapshot = errors.New("no such snapshot")
	// ErrInUse reports files that cannot be removed yet.
	ErrInUse = errors.New("in use")
	// errOvertaken ends upkeep that another process has done first.
	errOvertaken = errors.New("overtaken by another process")
)

func unsupported(format string, arguments ...any) error {
	return fmt.Errorf("%w: %s", ErrUnsupported, fmt.Sprintf(format, arguments...))
}

func damaged(path string, cause error) error {
	return fmt.Errorf("%w: %s: %w", ErrDamaged, path, cause)
}
