package ducklake

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reel/reel/flush/internal/pack"
)

const (
	// targetFileBytes is the work at which a merge stops adding files. A merged one of half
	// that is left alone, which bounds what a merge writes over again.
	targetFileBytes = 12 << 20
	// A column of hugeChunkBytes in one row group has a huge value, which would take much time and memory to merge.
	hugeChunkBytes = pack.MaxRunBytes + groupBytes
	// minLoneBytes is the size from which a file is worth compressing harder by itself.
	minLoneBytes = 256 << 10
	// minJoinedPart is how much larger a merged file may be than what is added to it.
	minJoinedPart = 4
)

// candidate is a file that a merge may take.
type candidate struct {
	File
	// work is what that costs. For text that repeats itself, it is far more than the file's size.
	work int64
}

func (f File) isTight() bool { return strings.HasSuffix(f.Path, tightSuffix) }

func gainsByMerge(files []File) bool {
	return len(files) > 1 || len(files) == 1 && !files[0].isTight() && files[0].SizeBytes >= minLoneBytes
}

func filesOf(candidates []candidate) (files []File) {
	for _, c := range candidates {
		files = append(files, c.File)
	}
	return files
}

func (l *Lake) latestFiles(described Table) (table *stored, files []File, err error) {
	err = l.view(func(t *tx) {
		table = t.table(described)
		files = t.files(table, t.resolve(Latest))
	})
	return table, files, err
}

// candidates leaves out the files that are full, and those with a huge value.
func (l *Lake) candidates(files []File) (candidates []candidate, err error) {
	if err := l.present(files); err != nil {
		return nil, err
	}
	for _, f := range files {
		if f.isTight() && f.SizeBytes >= targetFileBytes/2 {
			continue
		}
		plainBytes, largestChunkBytes, err := l.plainSizes(f)
		if err != nil {
			return nil, err
		}
		c := candidate{File: f, work: pack.WorkFor(plainBytes, f.SizeBytes)}
		isFull := f.isTight() && c.work >= targetFileBytes/2
		if !isFull && largestChunkBytes < hugeChunkBytes {
			candidates = append(candidates, c)
		}
	}
	return candidates, nil
}

// plainSizes reads from a file's footer how large it is before compression.
func (l *Lake) plainSizes(file File) (totalBytes, largestChunkBytes int64, err error) {
	opened, closer, err := l.openParquet(file)
	if err != nil {
		return 0, 0, err
	}
	defer closer.Close()
	for _, group := range opened.Metadata().RowGroups {
		for _, chunk := range group.Columns {
			totalBytes += chunk.MetaData.TotalUncompressedSize
			largestChunkBytes = max(largestChunkBytes, chunk.MetaData.TotalUncompressedSize)
		}
	}
	return totalBytes, largestChunkBytes, nil
}

// worthMerging leaves out the tight files that are much larger than all that would join them. So a row is written again only a few times.
func worthMerging(files []candidate) []candidate {
	var joining int64
	var tight []candidate
	for _, f := range files {
		if f.isTight() {
			tight = append(tight, f)
		} else {
			joining += f.work
		}
	}
	slices.SortFunc(tight, func(a, b candidate) int { return cmp.Compare(a.work, b.work) })
	for _, f := range tight {
		if f.work/minJoinedPart <= joining {
			joining += f.work
		}
	}
	return slices.DeleteFunc(files, func(f candidate) bool { return f.isTight() && f.work/minJoinedPart > joining })
}

// LooseBytes returns the size of the files that a merge would compress harder, and that of all.
// It returns none as loose unless they come to leastBytes, and is then quick.
func (l *Lake) LooseBytes(leastBytes int64) (looseBytes, allBytes int64, err error) {
	files, err := l.allFiles()
	allBytes = sizeOf(files)
	loose := slices.DeleteFunc(files, File.isTight)
	if err != nil || sizeOf(loose) < leastBytes {
		return 0, allBytes, err
	}
	candidates, err := l.candidates(loose)
	looseBytes = sizeOf(filesOf(candidates))
	if looseBytes < leastBytes {
		return 0, allBytes, err
	}
	return looseBytes, allBytes, err
}

func sizeOf(files []File) (sizeBytes int64) {
	for _, f := range files {
		sizeBytes += f.SizeBytes
	}
	return sizeBytes
}
