package transcript

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

const (
	// The limits of what can be checked.
	maxLineBytes = 256 << 20
	maxRows      = 2_000_000

	maxEarlyBytes = 16 << 20
	bufferBytes   = 32 << 10
)

// ErrNotLines reports input that is not JSON Lines in UTF-8 at all, rather than damaged.
var ErrNotLines = errors.New("not a transcript of JSON lines in UTF-8")

// file is a transcript as rows.
type file struct {
	rows    []*row
	dialect Dialect
	marked  bool   // it begins with a byte order mark
	newline string // as its first line ends
	open    bool   // it ends in a record with no newline

	record Object
	// early has the records from before the dialect was known, to be described once it is.
	early      []earlyRecord
	earlyBytes int
}

type earlyRecord struct {
	row  *row
	text []byte
}

// repairer returns nil if the file's dialect has no rules to check.
func (f *file) repairer() Repairer {
	repairer, _ := f.dialect.(Repairer)
	return repairer
}

// detect chooses the file's dialect by the first record, whole or torn, that tells.
func (f *file) detect(text []byte) {
	if f.dialect != Unknown {
		return
	}
	f.record.read(gjson.Parse(asString(text)))
	f.dialect = dialectOf(&f.record)
	if f.dialect == Unknown {
		return
	}
	for _, e := range f.early {
		e.row.describe(e.text, f.repairer(), &f.record)
	}
	f.early = nil
}

func (f *file) describe(r *row, text []byte) {
	r.describe(text, f.repairer(), &f.record)
	if f.dialect == Unknown && f.earlyBytes < maxEarlyBytes {
		f.early = append(f.early, earlyRecord{r, bytes.Clone(text)})
		f.earlyBytes += len(text)
	}
}

func fromStart(source io.ReaderAt) io.Reader { return io.NewSectionReader(source, 0, math.MaxInt64) }

// load reads input, whose rows can later be read again from source, if there is one.
func load(input io.Reader, source io.ReaderAt) (*file, error) {
	f := &file{dialect: Unknown}
	lines := bufio.NewReaderSize(input, bufferBytes)
	var line []byte
	var offset int64
	for number := int32(1); ; number++ {
		var err error
		line, err = readLine(lines, line[:0])
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
		text := line
		if number == 1 {
			if bytes.HasPrefix(line, []byte("\xff\xfe")) || bytes.HasPrefix(line, []byte("\xfe\xff")) {
				return nil, fmt.Errorf("%w: it is UTF-16; save it as UTF-8", ErrNotLines)
			}
			text, f.marked = bytes.CutPrefix(line, []byte(byteOrderMark))
			f.newline = "\n"
			if bytes.HasSuffix(line, []byte("\r\n")) {
				f.newline = "\r\n"
			}
		}
		offset += int64(len(line))
		if len(text) > 0 {
			f.addLine(text, row{source: source, offset: offset - int64(len(text)), line: number})
		}
		if len(f.rows) > maxRows {
			return nil, errors.New("over the limit of 2,000,000 records for a check")
		} else if err != nil {
			f.open = len(text) > 0 && f.rows[len(f.rows)-1].role != debris
			return f, nil
		}
	}
}

func readLine(lines *bufio.Reader, line []byte) ([]byte, error) {
	for {
		part, err := lines.ReadSlice('\n')
		line = append(line, part...)
		if len(line) > maxLineBytes {
			return nil, errors.New("over the limit of 256 MiB for a line")
		} else if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}

// addLine adds the rows of a line, which are like the model.
func (f *file) addLine(line []byte, model row) {
	var parts []span
	for part := range spans(line) {
		parts = append(parts, part)
		if len(parts) > maxRows {
			break
		}
	}
	if len(parts) == 0 {
		f.addBlank(line, model)
		return
	}
	afterRecord := false
	for i, part := range parts {
		r := model
		text := line[part.start:part.end]
		r.offset += int64(part.start)
		r.sizeBytes = int32(len(text))
		if len(parts) == 1 {
			r.lead = int32(part.start)
			r.trail = int32(len(line) - part.end)
		}
		f.detect(text)
		if part.whole {
			f.describe(&r, text)
			r.flaws = flagIf(afterRecord, glued) | flagIf(len(parts) > 1, sharesLine) | flawsOf(text)
		} else {
			r.role = debris
			r.flaws = flagIf(bytes.IndexByte(text, 0) >= 0, hasNUL) | flagIf(i == len(parts)-1 && line[len(line)-1] != '\n', unfinished)
			r.flaws |= flagIf(!utf8.Valid(text), badUTF8) | flagIf(f.dialect == Codex && beginsCodexMessage(text), ofMessage)
		}
		f.rows = append(f.rows, &r)
		afterRecord = part.whole
	}
}

func (f *file) addBlank(line []byte, r row) {
	if n := len(f.rows); n > 0 && f.rows[n-1].role == blank && f.rows[n-1].sizeBytes < maxLineBytes {
		f.rows[n-1].sizeBytes += int32(len(line))
		return
	}
	r.sizeBytes = int32(len(line))
	f.rows = append(f.rows, &r)
}

func flagIf(condition bool, flag flaws) flaws {
	if condition {
		return flag
	}
	return 0
}

func flawsOf(record []byte) flaws {
	return flagIf(!utf8.Valid(record), badUTF8) | flagIf(nextLoneSurrogate(record, 0) >= 0, loneSurrogate)
}

const escapeBytes = len(`\ud800`)

// nextLoneSurrogate returns the offset of the next escape in JSON that is half of a pair, or -1.
func nextLoneSurrogate(text []byte, from int) int {
	half := func(at int, digits string) bool {
		return at+escapeBytes <= len(text) && text[at] == '\\' && text[at+1] == 'u' && text[at+2]|0x20 == 'd' &&
			bytes.IndexByte([]byte(digits), text[at+3]|0x20) >= 0
	}
	for {
		i := bytes.IndexByte(text[from:], '\\')
		from += i
		switch {
		case i < 0:
			return -1
		case half(from, "89ab") && half(from+escapeBytes, "cdef"):
			from += 2 * escapeBytes
		case half(from, "89abcdef"):
			return from
		default:
			from = min(from+len(`\n`), len(text))
		}
	}
}

// read returns the row's text, which the caller must not change.
func (r *row) read() ([]byte, error) {
	if r.text != nil {
		return r.text, nil
	}
	text := make([]byte, r.sizeBytes)
	_, err := io.ReadFull(io.NewSectionReader(r.source, r.offset, int64(r.sizeBytes)), text)
	return text, err
}

// writeTo writes the rows. One that has a line to itself keeps that line's white space.
func (f *file) writeTo(w io.Writer) error {
	out := bufio.NewWriterSize(w, bufferBytes)
	if f.marked {
		_, _ = out.WriteString(byteOrderMark) // Flush reports errors
	}
	for i, r := range f.rows {
		text, err := (&row{source: r.source, text: r.text, offset: r.offset - int64(r.lead), sizeBytes: r.lead + r.sizeBytes + r.trail}).read()
		if err != nil {
			return err
		}
		_, _ = out.Write(text)
		if !bytes.HasSuffix(text, []byte("\n")) && (i < len(f.rows)-1 || !f.open) {
			_, _ = out.WriteString(f.newline)
		}
	}
	return out.Flush()
}
