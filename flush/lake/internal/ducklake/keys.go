package ducklake

import (
	"errors"
	"io"

	"github.com/parquet-go/parquet-go"
)

// keyBufferValues is how many values are read at once.
const keyBufferValues = 1024

// hasKey reports whether a file may have one of the keys in a column. It reads only that column, and mostly only its dictionary.
func (l *Lake) hasKey(file File, column field, keys Keys) (bool, error) {
	opened, closer, err := l.openParquet(file)
	if err != nil {
		return false, err
	}
	defer closer.Close()
	leaf, found := leafIndexes(opened.Schema())[column.id]
	if !found {
		return false, unsupported("%s lacks the column %s", file.Path, column.Name)
	}
	for _, group := range opened.RowGroups() {
		found, err := chunkHasKey(group.ColumnChunks()[leaf], column.Type, keys)
		if err != nil {
			return false, damaged(file.Path, err)
		}
		if found {
			return true, nil
		}
	}
	return false, nil
}

func chunkHasKey(chunk parquet.ColumnChunk, typ Type, keys Keys) (bool, error) {
	pages := chunk.Pages()
	defer pages.Close()
	sawDictionary := false
	for {
		page, err := pages.ReadPage()
		if errors.Is(err, io.EOF) {
			return false, nil
		}
		if err != nil {
			return false, err
		}
		found := keys[nil] && page.NumNulls() > 0
		switch dictionary := page.Dictionary(); {
		case found:
		case dictionary == nil:
			found, err = pageHasKey(page, typ, keys)
		case !sawDictionary: // the pages of a chunk share one
			sawDictionary = true
			found, err = pageHasKey(dictionary.Page(), typ, keys)
		}
		parquet.Release(page)
		if found || err != nil {
			return found, err
		}
	}
}

func pageHasKey(page parquet.Page, typ Type, keys Keys) (bool, error) {
	values := page.Values()
	buffer := make([]parquet.Value, min(keyBufferValues, page.NumValues()+1))
	for {
		n, err := values.ReadValues(buffer)
		for _, value := range buffer[:n] {
			if keys[fromParquet(typ, value)] {
				return true, nil
			}
		}
		if errors.Is(err, io.EOF) {
			return false, nil
		}
		if err != nil {
			return false, err
		}
	}
}
