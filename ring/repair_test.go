package ring

import (
	"os"
	"slices"
	"testing"
)

func TestRepairBesideAnOpenRing(t *testing.T) {
	r := fresh(t, Options{SizeBytes: 4096})
	add(t, r, "before")
	r.mapping[spareOffset] ^= 1

	_, err := Repair(r.Path(), r.Path()+".kept")
	must(t, err)
	add(t, r, "after")
	_, err = r.Verify()
	must(t, err)
	got := texts(readAll(t, r))
	if !slices.Equal(got, []string{"before", "after"}) {
		t.Errorf("the ring holds %q", got)
	}
}

func TestARepairKeepsOutRepairsButNotWriters(t *testing.T) {
	path := fresh(t, Options{SizeBytes: 4096}).Path()
	first, err := os.OpenFile(path, os.O_RDWR, 0)
	must(t, err)
	defer first.Close()
	must(t, lockForRepair(first))

	_, err = Repair(path, path+".kept")
	wantErr(t, err, errRepairing)
	add(t, open(t, path, Options{}), "meanwhile")

	must(t, first.Close())
	_, err = Repair(path, path+".kept")
	must(t, err)
}
