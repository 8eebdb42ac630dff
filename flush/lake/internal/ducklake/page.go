package ducklake

import (
	"errors"
	"hash/crc32"
	"math/bits"

	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/reel/reel/flush/internal/pack"
)

// packed is the compressed part of a page.
type packed struct {
	frame      []byte
	plainBytes int
}

func endPacking(p *pack.Packer) packed {
	plainBytes := p.PlainBytes()
	return packed{frame: p.End(), plainBytes: plainBytes}
}

// writeChunk writes a leaf's dictionary, if it has one, and its one data page.
func (e *encoder) writeChunk(l *leaf, streamed packed) (format.ColumnMetaData, error) {
	chunk := format.ColumnMetaData{
		Type:         *l.Node.Type().PhysicalType(),
		Encoding:     []format.Encoding{format.Plain, format.RLE},
		PathInSchema: l.Path,
		Codec:        format.Zstd,
		NumValues:    int64(len(l.definitions)),
		Statistics:   l.statistics(),
	}
	values := streamed
	if l != e.streamed {
		e.packer.Add(l.numbers)
		for _, text := range l.texts {
			packText(e.packer, text)
		}
		values = endPacking(e.packer)
	}
	if len(l.indexes) == 0 {
		err := e.writeDataPage(&chunk, l, format.Plain, values)
		return chunk, err
	}
	chunk.Encoding = append(chunk.Encoding, format.RLEDictionary)
	chunk.DictionaryPageOffset = e.offset
	header := format.PageHeader{
		Type:                 format.DictionaryPage,
		DictionaryPageHeader: thrift.New(format.DictionaryPageHeader{NumValues: int32(len(l.texts)), Encoding: format.Plain}),
	}
	if err := e.writePage(&chunk, header, nil, values); err != nil {
		return chunk, err
	}
	indexes, err := new(rle.DictionaryEncoding).EncodeInt32(nil, l.indexes)
	if err != nil {
		return chunk, err
	}
	e.packer.Add(indexes)
	err = e.writeDataPage(&chunk, l, format.RLEDictionary, endPacking(e.packer))
	return chunk, err
}

// writeDataPage writes one of version 2, whose levels lie outside the compressed part.
func (e *encoder) writeDataPage(chunk *format.ColumnMetaData, l *leaf, encoding format.Encoding, values packed) error {
	repetitions, repetitionsErr := encodeLevels(l.repetitions, l.MaxRepetitionLevel)
	definitions, err := encodeLevels(l.definitions, l.MaxDefinitionLevel)
	if err := errors.Join(err, repetitionsErr); err != nil {
		return err
	}
	chunk.DataPageOffset = e.offset
	header := format.PageHeader{
		Type: format.DataPageV2,
		DataPageHeaderV2: thrift.New(format.DataPageHeaderV2{
			NumValues:                  int32(len(l.definitions)),
			NumNulls:                   int32(l.bounds.nulls),
			NumRows:                    int32(e.groupRows),
			Encoding:                   encoding,
			DefinitionLevelsByteLength: int32(len(definitions)),
			RepetitionLevelsByteLength: int32(len(repetitions)),
			IsCompressed:               thrift.New(true),
			Statistics:                 format.Statistics{NullCount: l.bounds.nulls},
		}),
	}
	return e.writePage(chunk, header, append(repetitions, definitions...), values)
}

func encodeLevels(levels []uint8, greatest int) ([]byte, error) {
	if greatest == 0 {
		return nil, nil
	}
	return (&rle.Encoding{BitWidth: bits.Len(uint(greatest))}).EncodeLevels(nil, levels)
}

func (e *encoder) writePage(chunk *format.ColumnMetaData, header format.PageHeader, levels []byte, values packed) error {
	header.UncompressedPageSize = int32(len(levels) + values.plainBytes)
	header.CompressedPageSize = int32(len(levels) + len(values.frame))
	header.CRC = int32(crc32.Update(crc32.ChecksumIEEE(levels), crc32.IEEETable, values.frame))
	encoded, err := thrift.Marshal(new(thrift.CompactProtocol), &header)
	if err != nil {
		return err
	}
	e.write(encoded, levels, values.frame)
	chunk.TotalUncompressedSize += int64(len(encoded)) + int64(header.UncompressedPageSize)
	chunk.TotalCompressedSize += int64(len(encoded)) + int64(header.CompressedPageSize)
	return nil
}
