package term

import (
	"strings"
	"unicode"
)

// formulaOpenings make a spreadsheet run a cell. Some also take the full-width forms.
const formulaOpenings = "=+-@＝＋－＠"

// csvRow does its own quoting, since encoding/csv cannot tell NULL from empty text.
func (w *RowWriter) csvRow(cells []Cell, header bool) {
	fields := make([]string, len(cells))
	for i, cell := range cells {
		text := cell.Text
		if (header || !w.columns[i].Number) && isFormula(text) {
			text = "'" + text
		}
		if w.screen.Terminal {
			text = Escape(text)
		}
		// Semicolons and tabs part cells in some spreadsheets, where a formula could follow.
		if cell.Valid && text == "" || strings.ContainsAny(text, "\",;\t\r\n") {
			text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
		}
		fields[i] = text
	}
	w.line(strings.Join(fields, ","))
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
