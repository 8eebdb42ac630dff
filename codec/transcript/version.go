package transcript

// parserRevision must rise with any change that makes a dialect give other lines, entries or clues for the same bytes.
const parserRevision = 1

// ParserVersion rises whenever the same bytes may be read otherwise, which includes each new dialect.
// Whatever keeps parsed results, as the lake does, makes them again when it finds a lower number.
func ParserVersion() int { return parserRevision + len(dialects) }
