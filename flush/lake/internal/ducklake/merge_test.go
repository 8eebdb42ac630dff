package ducklake

import (
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"testing"
)

func TestAMergeWaitsForEnoughToAdd(t *testing.T) {
	loose := func(work int64) candidate { return candidate{File{Path: "a.parquet"}, work} }
	tight := func(work int64) candidate { return candidate{File{Path: "a" + tightSuffix}, work} }
	for _, c := range []struct{ files, want []candidate }{
		{[]candidate{tight(1000), tight(900)}, nil},
		{[]candidate{tight(1000), loose(10), loose(10)}, []candidate{loose(10), loose(10)}},
		{[]candidate{tight(1000), tight(80), loose(20)}, []candidate{tight(80), loose(20)}},
		{[]candidate{tight(1000), tight(200), loose(50)}, []candidate{tight(1000), tight(200), loose(50)}},
	} {
		if got := worthMerging(slices.Clone(c.files)); !slices.Equal(got, c.want) {
			t.Errorf("of %v, it chose %v", c.files, got)
		}
	}
}

func TestARepeatedImageCostsItsSizeOnce(t *testing.T) {
	l := open(t, t.TempDir())
	image := make([]byte, 3<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(image)
	rows := numbered(1, 7)
	for _, row := range rows {
		row[len(row)-1] = image
		put(t, l, []Row{row}, false)
	}
	_, err := l.MergeSome(t.Context(), 1)
	must(t, err)
	contents, err := l.Read(Latest)
	must(t, err)
	looseBytes, _, err := l.LooseBytes(0)
	must(t, err)
	if files := contents[0].Files; len(files) != 1 || files[0].SizeBytes > int64(len(image))*11/10 || looseBytes != 0 {
		t.Errorf("the files are %v, with %d loose bytes", files, looseBytes)
	}
	if !reflect.DeepEqual(rowsAt(t, l, Latest), rows) {
		t.Error("the rows have changed")
	}
}

func TestRowsOfManyGroupsComeBack(t *testing.T) {
	l := open(t, t.TempDir())
	rows := numbered(1, maxGroupRows+9)
	for i, row := range rows {
		if column := i % 11; column > 0 && column < len(row) && i%3 == 0 {
			row[column] = nil
		}
	}
	put(t, l, rows, false)
	if !reflect.DeepEqual(rowsAt(t, l, Latest), rows) {
		t.Error("the rows have changed")
	}
}

func TestWhatIsFullGoesByTheWorkAndNotByTheSize(t *testing.T) {
	l := open(t, t.TempDir())
	fill := func(count int64, payload []byte) File {
		rows := numbered(1, count)
		for _, row := range rows {
			row[len(row)-1] = payload
		}
		put(t, l, rows, false)
		_, files, err := l.latestFiles(events.Tables[0])
		must(t, err)
		return files[len(files)-1]
	}
	noise := make([]byte, 3<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	large := fill(9, noise)
	huge := fill(1, make([]byte, hugeChunkBytes))
	repetitive := fill(160, make([]byte, 1<<20))
	tight := repetitive
	tight.Path += tightSuffix
	must(t, os.Link(l.path(repetitive.Path), l.path(tight.Path)))
	candidates, err := l.candidates([]File{large, huge, repetitive, tight})
	must(t, err)
	if got := filesOf(candidates); !slices.Equal(got, []File{large, repetitive}) {
		t.Errorf("a merge would take %v", got)
	}
}
