package lake

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/reel/reel/codec/transcript"
	"github.com/reel/reel/flush/lake/internal/ducklake"
)

// version says what made a lake's derived rows, which are those of every table but events.
type version struct {
	// format is that of the tables, the views and the notes, and of how rows are made from entries.
	format int
	// parser is the [transcript.ParserVersion].
	parser int
}

var currentVersion = version{format: 2, parser: transcript.ParserVersion()}

// schemas has every format that a release has written, so that its snapshots still open.
var schemas = map[int]func() ducklake.Schema{1: schemaV1, 2: schema}

func (v version) notes() ducklake.Notes {
	return ducklake.Notes{formatNote: strconv.Itoa(v.format), parserNote: strconv.Itoa(v.parser)}
}

// isCurrent fails with [ErrVersion] for a later parser's lake, which can be read but must not get this one's rows.
func isCurrent(l *ducklake.Lake) (found version, current bool, err error) {
	found, err = readVersion(l)
	if err == nil && found.parser > currentVersion.parser {
		err = ErrVersion
	}
	return found, found == currentVersion, err
}

// readVersion fails with [ErrVersion] if the lake has a later format.
func readVersion(l *ducklake.Lake) (v version, err error) {
	notes, err := l.Notes(formatNote, parserNote, firstReleaseNote)
	if err != nil {
		return v, err
	}
	v.format, _ = strconv.Atoi(notes[formatNote])
	v.parser, _ = strconv.Atoi(notes[parserNote])
	if schemas[v.format] == nil {
		return v, ErrVersion
	}
	// The first release checks the version before it waits for the writer's lock. So one that
	// waited for an update can still add a batch, which then has no derived rows.
	if notes[firstReleaseNote] != "" {
		v.parser = 0
	}
	return v, nil
}

// schemaAt returns the tables and views that the lake had in a snapshot.
func schemaAt(l *ducklake.Lake, snapshot int64) (ducklake.Schema, error) {
	// In this order, an update between the two reads cannot give the new format to an old snapshot.
	now, err := readVersion(l)
	former, formerErr := l.FormerLabel(snapshot)
	if err := errors.Join(err, formerErr); err != nil {
		return ducklake.Schema{}, err
	}
	if former == "" {
		return schemas[now.format](), nil
	}
	format, _ := strconv.Atoi(former)
	if schemas[format] == nil {
		return ducklake.Schema{}, fmt.Errorf("%w: snapshot %d has the format %.20q", ducklake.ErrDamaged, snapshot, former)
	}
	return schemas[format](), nil
}
