package main

import (
	"strings"
	"testing"
	"time"
)

func TestARowDropsItsWarmUpAndComparesMedians(t *testing.T) {
	replay := func(times ...time.Duration) contender {
		return func() (next time.Duration, _ error) {
			next, times = times[0], times[1:]
			return next, nil
		}
	}
	var r row
	if err := r.measure(1, 3, replay(999, 30, 10, 20), replay(1, 80, 900, 70)); err != nil || !strings.HasSuffix(r.String(), "\t0.25") {
		t.Fatal(r, err)
	}
}
