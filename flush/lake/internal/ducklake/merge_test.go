package ducklake

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

func TestAMergeWaitsForEnoughToAdd(t *testing.T) {
	loose := func(sizeBytes int64) File { return File{Path: "a.parquet", SizeBytes: sizeBytes} }
	tight := func(sizeBytes int64) File { return File{Path: "a" + tightSuffix, SizeBytes: sizeBytes} }
	for _, c := range []struct{ files, want []File }{
		{[]File{tight(1000), tight(900)}, nil},
		{[]File{tight(1000), loose(10), loose(10)}, []File{loose(10), loose(10)}},
		{[]File{tight(1000), tight(80), loose(20)}, []File{tight(80), loose(20)}},
		{[]File{tight(1000), tight(200), loose(50)}, []File{tight(1000), tight(200), loose(50)}},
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
	looseBytes, err := l.LooseBytes()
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
