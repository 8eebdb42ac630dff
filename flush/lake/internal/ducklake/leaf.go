package ducklake

import (
	"encoding/binary"
	"time"
	"unsafe"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/reel/reel/flush/internal/pack"
)

// leaf gathers one field's values for a row group.
type leaf struct {
	parquet.LeafColumn
	repetitions, definitions []uint8
	bounds                   bounds

	// numbers are in Parquet's plain encoding.
	numbers []byte
	// texts are the values, or with a dictionary each different one. They are not copied.
	texts []string
	// dictionary, unless it is nil, has the place of each in texts, and indexes those of the values.
	dictionary map[string]int32
	indexes    []int32
	// stream, unless it is nil, takes each value at once.
	stream *pack.Packer
}

func newLeaf(column parquet.LeafColumn, f field) *leaf {
	l := &leaf{LeafColumn: column, bounds: bounds{unbounded: f.Bulky || f.Type == Blob}}
	if encoding := column.Node.Encoding(); encoding != nil && encoding.Encoding() == format.RLEDictionary {
		l.dictionary = map[string]int32{}
	}
	return l
}

func (l *leaf) reset() {
	clear(l.texts)
	clear(l.dictionary)
	l.repetitions = l.repetitions[:0]
	l.definitions = l.definitions[:0]
	l.numbers = l.numbers[:0]
	l.texts = l.texts[:0]
	l.indexes = l.indexes[:0]
	l.bounds = bounds{unbounded: l.bounds.unbounded}
}

// add takes a value of a column that is no map, and returns about how much more the leaf now holds.
func (l *leaf) add(value any) (heldBytes int) {
	if value == nil {
		l.addNull(0)
		return 1
	}
	l.definitions = append(l.definitions, levelPresent)
	l.bounds.add(value)
	switch v := value.(type) {
	case bool:
		l.addBit(v, l.bounds.values-1)
	case int32:
		l.numbers = binary.LittleEndian.AppendUint32(l.numbers, uint32(v))
	case int64:
		l.numbers = binary.LittleEndian.AppendUint64(l.numbers, uint64(v))
	case time.Time:
		l.numbers = binary.LittleEndian.AppendUint64(l.numbers, uint64(v.UnixMicro()))
	case string:
		return l.addText(v)
	case []byte:
		return l.addText(unsafe.String(unsafe.SliceData(v), len(v)))
	}
	return 8
}

func (l *leaf) addNull(definition uint8) {
	if l.MaxRepetitionLevel > 0 {
		l.repetitions = append(l.repetitions, 0)
	}
	l.definitions = append(l.definitions, definition)
	l.bounds.nulls++
}

func (l *leaf) addBit(bit bool, place int64) {
	if place%8 == 0 {
		l.numbers = append(l.numbers, 0)
	}
	if bit {
		l.numbers[place/8] |= 1 << (place % 8)
	}
}

// addItem takes the key or the value of a map's entry number n.
func (l *leaf) addItem(text string, n int) (heldBytes int) {
	l.repetitions = append(l.repetitions, uint8(min(n, 1)))
	l.definitions = append(l.definitions, uint8(l.MaxDefinitionLevel))
	l.bounds.addText(text)
	return l.addText(text)
}

func (l *leaf) addText(text string) (heldBytes int) {
	const textOverheadBytes = 16
	if l.stream != nil {
		packText(l.stream, text)
		return 1
	}
	if l.dictionary == nil {
		l.texts = append(l.texts, text)
		return textOverheadBytes + len(text)
	}
	index, known := l.dictionary[text]
	if !known {
		index = int32(len(l.texts))
		l.dictionary[text] = index
		l.texts = append(l.texts, text)
		heldBytes = 2*textOverheadBytes + len(text)
	}
	l.indexes = append(l.indexes, index)
	return heldBytes + 4
}

func packText(p *pack.Packer, text string) {
	p.AddUint32(uint32(len(text)))
	p.Add(unsafe.Slice(unsafe.StringData(text), len(text)))
}

// statistics lets a reader skip the row group.
func (l *leaf) statistics() format.Statistics {
	s := format.Statistics{NullCount: l.bounds.nulls}
	if _, _, isBounded := l.bounds.texts(); isBounded && l.bounds.least != nil && l.bounds.least != "" {
		s.MinValue = plainBound(l.bounds.least)
		s.MaxValue = plainBound(l.bounds.greatest)
	}
	return s
}

func plainBound(value any) []byte {
	if t, isTime := value.(time.Time); isTime {
		value = t.UnixMicro()
	}
	return parquet.ValueOf(value).Bytes()
}
