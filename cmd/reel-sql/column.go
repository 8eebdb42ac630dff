//go:build cgo

package main

import (
	"regexp"
	"strings"
	"time"

	"github.com/reel/reel/internal/term"
)

var numberType = regexp.MustCompile(`^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|BIGNUM|FLOAT|DOUBLE|DECIMAL\(\d+,\d+\))$`)

// columnOf says how a table may fit a column to the screen. A time may lose its fraction and its zone, and no more.
func columnOf(name, sqlType string) term.Column {
	switch {
	case numberType.MatchString(sqlType):
		return term.Column{Name: name, Number: true}
	case isID(name, sqlType):
		return term.Column{Name: name}
	case strings.HasPrefix(sqlType, "TIMESTAMP"):
		return term.Column{Name: name, Cut: term.CutEnd, MinWidth: term.Width(time.DateTime + "…")}
	case isPath(name):
		return term.Column{Name: name, Cut: term.CutStart}
	default:
		return term.Column{Name: name, Cut: term.CutEnd}
	}
}

func isID(name, sqlType string) bool {
	return sqlType == "UUID" || endsInWord(name, "id") || name == "log"
}

func isPath(name string) bool {
	return name == "cwd" || endsInWord(name, "path") || endsInWord(name, "file")
}

func endsInWord(name, word string) bool {
	return strings.HasSuffix("_"+strings.ToLower(name), "_"+word)
}
