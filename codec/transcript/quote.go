package transcript

import (
	"strconv"
	"strings"
	"unicode"
)

// Quote returns recorded text as a Markdown code block that nothing in the text can
// end. Whatever a terminal would act on, but for tabs and line ends, is a Go escape.
func Quote(text string) string {
	var b strings.Builder
	longest := 2
	run := 0
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		run++
		if r != '`' {
			run = 0
		}
		longest = max(longest, run)
		if r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "text\n" + strings.TrimSuffix(b.String(), "\n") + "\n" + fence + "\n"
}
