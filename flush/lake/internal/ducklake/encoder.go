package ducklake

import (
	"bufio"
	"encoding/binary"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/reel/reel/codec"
	"github.com/reel/reel/flush/internal/pack"
)

// The library's writer holds a page three times over before it compresses it. But a page is all that the compressor sees,
// and transcripts repeat themselves over long distances. So the encoder makes each column of a row group one page, and
// passes the bulkiest column through the compressor as it comes. The library supplies the structures and the encodings.

const (
	parquetMagic = "PAR1"
	// A row group is the unit that a query can skip. It ends at groupBytes in the bulkiest column, or when the others hold as much.
	groupBytes   = 16 << 20
	maxGroupRows = 100_000
)

// encoder turns rows into Parquet.
type encoder struct {
	output *bufio.Writer // it keeps the first error for close
	offset int64
	packer *pack.Packer
	footer format.FileMetaData

	columns []field
	// leaves are in the file's order, and byID has them by field id.
	leaves   []*leaf
	byID     map[int64]*leaf
	streamed *leaf // the bulkiest, or nil

	groupRows int64
	heldBytes int
	pairs     codec.Pairs

	// What the catalog needs, by field id.
	stats       stats
	columnBytes map[int64]int64
}

// newEncoder with history keeps each row's id and snapshot.
func newEncoder(w io.Writer, packer *pack.Packer, table Table, history bool) (*encoder, error) {
	e := &encoder{
		output: bufio.NewWriterSize(w, 64<<10), packer: packer, columns: table.columns(),
		byID: map[int64]*leaf{}, stats: stats{}, columnBytes: map[int64]int64{},
	}
	fields := table.fields()
	columns := e.columns
	if history {
		fields = append(fields, rowIDField, snapshotField)
		columns = append(slices.Clip(columns), rowIDField, snapshotField)
	}
	schema := parquetSchema(columns)
	for _, path := range schema.Columns() {
		column, _ := schema.Lookup(path...)
		f := fields[slices.IndexFunc(fields, func(f field) bool { return f.id == int64(column.Node.ID()) })]
		l := newLeaf(column, f)
		e.leaves = append(e.leaves, l)
		e.byID[f.id] = l
		e.stats[f.id] = &bounds{unbounded: l.bounds.unbounded}
	}
	if last := e.columns[len(e.columns)-1]; last.Type == Blob || last.Type == Varchar && last.Bulky {
		e.streamed = e.byID[last.id]
		e.streamed.stream = packer
	}
	var err error
	e.footer, err = emptyFooter(schema)
	e.write([]byte(parquetMagic))
	return e, err
}

// emptyFooter has the library describe the schema.
func emptyFooter(schema *parquet.Schema) (format.FileMetaData, error) {
	empty := parquet.NewWriter(io.Discard, schema, parquet.WriteBufferSize(0), parquet.PageBufferSize(1), parquet.CreatedBy("reel", "2", "1"))
	if err := empty.Close(); err != nil {
		return format.FileMetaData{}, err
	}
	return *empty.File().Metadata(), nil
}

func (e *encoder) write(parts ...[]byte) {
	for _, part := range parts {
		_, _ = e.output.Write(part)
		e.offset += int64(len(part))
	}
}

func (e *encoder) encode(v versioned) error {
	for i, c := range e.columns {
		if c.Type == Map {
			e.addMap(e.byID[c.id+1], e.byID[c.id+2], v.row[i])
		} else {
			e.heldBytes += e.byID[c.id].add(v.row[i])
		}
	}
	if ids, hasHistory := e.byID[rowIDField.id]; hasHistory {
		e.heldBytes += ids.add(v.id) + e.byID[snapshotField.id].add(v.snapshot)
	}
	e.groupRows++
	if e.packer.IsFull(groupBytes) || e.heldBytes >= groupBytes || e.groupRows == maxGroupRows {
		return e.endGroup()
	}
	return nil
}

func (e *encoder) addMap(keys, values *leaf, value any) {
	m, isPresent := value.(map[string]string)
	if len(m) == 0 { // Parquet counts it as a null in both
		var definition uint8
		if isPresent {
			definition = levelPresent
		}
		keys.addNull(definition)
		values.addNull(definition)
		return
	}
	for n, pair := range e.pairs.Of(m) {
		e.heldBytes += keys.addItem(pair.Key, n) + values.addItem(pair.Value, n)
	}
}

func (e *encoder) endGroup() error {
	var streamed packed
	if e.streamed != nil { // the others need the packer
		streamed = endPacking(e.packer)
	}
	group := format.RowGroup{NumRows: e.groupRows, FileOffset: e.offset, Ordinal: int16(len(e.footer.RowGroups))}
	for _, l := range e.leaves {
		chunk, err := e.writeChunk(l, streamed)
		if err != nil {
			return err
		}
		group.Columns = append(group.Columns, format.ColumnChunk{MetaData: chunk})
		group.TotalByteSize += chunk.TotalUncompressedSize
		group.TotalCompressedSize += chunk.TotalCompressedSize
		id := int64(l.Node.ID())
		e.stats[id].merge(&l.bounds)
		e.columnBytes[id] += chunk.TotalCompressedSize
		l.reset()
	}
	e.footer.RowGroups = append(e.footer.RowGroups, group)
	e.footer.NumRows += e.groupRows
	e.groupRows = 0
	e.heldBytes = 0
	return nil
}

// close ends the file, and returns the size of its footer.
func (e *encoder) close() (footerBytes int64, err error) {
	if e.groupRows > 0 {
		if err := e.endGroup(); err != nil {
			return 0, err
		}
	}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &e.footer)
	if err != nil {
		return 0, err
	}
	e.write(footer, binary.LittleEndian.AppendUint32(nil, uint32(len(footer))), []byte(parquetMagic))
	return int64(len(footer)), e.output.Flush()
}
