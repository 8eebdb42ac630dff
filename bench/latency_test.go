package main

import (
	"testing"
	"time"
)

func TestAStallCountsAgainstWhatQueuesBehindIt(t *testing.T) {
	var clock time.Time
	now := func() time.Time { clock = clock.Add(1); return clock }
	nanos, err := onSchedule(6, 1000, now, func(i int) error {
		if i == 1 {
			clock = clock.Add(3000)
		}
		return nil
	})
	for i, intervals := range []int{0, 3, 2, 1, 0, 0} {
		if err != nil || int(nanos[i])/1000 != intervals {
			t.Fatal(nanos, err)
		}
	}
}
