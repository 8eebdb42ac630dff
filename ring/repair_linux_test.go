package ring

import (
	"os"
	"syscall"
	"testing"
)

// On macOS a flock conflicts with every byte lock on the same file, so each open
// ring acts as a flock. Linux keeps the two apart, so this test takes one itself.
func TestRepairTakesNoFlockOnTheRing(t *testing.T) {
	r := fresh(t, Options{SizeBytes: 4096})
	add(t, r, "one")
	file, err := os.Open(r.Path())
	must(t, err)
	defer file.Close()
	must(t, syscall.Flock(int(file.Fd()), syscall.LOCK_SH))

	frames, err := Repair(r.Path(), r.Path()+".kept")
	must(t, err)
	if frames != 1 {
		t.Errorf("the repaired ring has %d frames, want 1", frames)
	}
}
