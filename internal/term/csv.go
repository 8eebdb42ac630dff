package term

import (
	"strings"
	"unicode"
)

// formulaOpenings make a spreadsheet run a cell. Some also take the full-width forms.
const formulaOpenings = "=+-@＝＋－＠"

func csvHeader(screen Screen, columns []Column) string {
	fields := make([]string, len(columns))
	for i, column := range columns {
		fields[i] = csvField(screen, Value{Text: column.Name, Valid: true}, false)
	}
	return strings.Join(fields, ",")
}

func csvRow(screen Screen, columns []Column, values []Value) string {
	fields := make([]string, len(values))
	for i, value := range values {
		fields[i] = csvField(screen, value, columns[i].Number)
	}
	return strings.Join(fields, ",")
}

// csvField does its own quoting, since encoding/csv cannot tell NULL from empty text.
//
// Only a terminal gets escapes. CSV has none of its own, so a program that reads a
// file or a pipe could not tell an escape from text that looks like one.
func csvField(screen Screen, value Value, number bool) string {
	if !value.Valid {
		return ""
	}
	text := value.Text
	if !number && isFormula(text) {
		text = "'" + text
	}
	if screen.Terminal {
		text = Escape(text)
	}
	// Semicolons and tabs part cells in some spreadsheets, where a formula could follow.
	if text == "" || strings.ContainsAny(text, "\",;\t\r\n") {
		return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return text
}

func isFormula(text string) bool {
	if strings.HasPrefix(text, "\t") || strings.HasPrefix(text, "\r") {
		return true
	}
	for _, r := range text {
		if !unicode.IsSpace(r) && unicode.IsGraphic(r) {
			return strings.ContainsRune(formulaOpenings, r)
		}
	}
	return false
}
