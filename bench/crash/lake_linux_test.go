package crash

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/reel/reel/flush/lake"
)

// auditLake reads every row of the table events, in files and inlined.
func (l *life) auditLake(frames int) error {
	dir := l.disk + "/home/store/lake"
	reading, err := lake.Lake(dir).Read(context.Background(), lake.Latest)
	if err != nil {
		return err
	}
	defer reading.Close()
	var seqs []int64
	events := reading.Relations[0]
	for _, row := range events.Inlined {
		seqs = append(seqs, row[1].(int64))
	}
	for _, path := range events.Files {
		rows, err := parquet.ReadFile[struct {
			Seq     int64  `parquet:"seq,optional"`
			Payload []byte `parquet:"payload,optional"`
		}](filepath.Join(dir, path))
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		for _, row := range rows {
			seqs = append(seqs, row.Seq)
		}
	}
	held := len(seqs)
	slices.Sort(seqs)
	seqs = slices.Compact(seqs)
	if held != frames || len(seqs) != frames || frames > 0 && seqs[frames-1] != int64(frames) {
		return fmt.Errorf("the lake has %d rows for %d of the %d frames", held, len(seqs), frames)
	}
	return nil
}
