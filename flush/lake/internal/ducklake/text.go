package ducklake

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// SQLite has no type for times or maps, so the catalog holds them as DuckDB would print them.

const timeLayout = "2006-01-02 15:04:05.999999-07"

func formatTime(t time.Time) string { return t.UTC().Format(timeLayout) }

// parseTime takes any zone, since DuckDB writes in its user's.
func parseTime(text string) (time.Time, error) {
	for _, rest := range []string{"", ":00", ":00:00"} {
		if t, err := time.Parse(timeLayout+rest, text); err == nil {
			return t.UTC(), nil
		}
	}
	return time.Time{}, unsupported("it has the time %.40q", text)
}

// timeText scans a time.
type timeText time.Time

func (t *timeText) Scan(value any) error {
	parsed, err := parseTime(fmt.Sprint(value))
	*t = timeText(parsed)
	return err
}

var mapEscaper = strings.NewReplacer(`\`, `\\`, `'`, `\'`)

// formatMap quotes everything, which is always allowed: {'key'='value', 'it\'s'='so'}.
func formatMap(m map[string]string) string {
	pairs := make([]string, 0, len(m))
	for _, key := range slices.Sorted(maps.Keys(m)) {
		pairs = append(pairs, "'"+mapEscaper.Replace(key)+"'='"+mapEscaper.Replace(m[key])+"'")
	}
	return "{" + strings.Join(pairs, ", ") + "}"
}

var errMapText = errors.New("not a map of text")

func parseMap(text string) (map[string]string, error) {
	rest, opened := strings.CutPrefix(text, "{")
	rest, closed := strings.CutSuffix(rest, "}")
	if !opened || !closed {
		return nil, errMapText
	}
	m := map[string]string{}
	for rest != "" {
		key, after, keyOK := cutMapText(rest, "=")
		value, after, valueOK := cutMapText(after, ", ")
		if !keyOK || !valueOK {
			return nil, errMapText
		}
		m[key], rest = value, after
	}
	return m, nil
}

// cutMapText takes a key or a value, and the separator after it unless the text ends there.
func cutMapText(text, separator string) (item, rest string, ok bool) {
	if !strings.HasPrefix(text, "'") {
		item, rest, _ = strings.Cut(text, separator)
		return item, rest, item != "" && item != "NULL"
	}
	var b strings.Builder
	for i := 1; i < len(text); i++ {
		if text[i] == '\'' {
			rest, ok = strings.CutPrefix(text[i+1:], separator)
			return b.String(), rest, ok || rest == ""
		}
		if text[i] == '\\' && i+1 < len(text) {
			i++
		}
		b.WriteByte(text[i])
	}
	return "", "", false
}
