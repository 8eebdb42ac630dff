package main

import (
	"fmt"
	"slices"
	"time"
)

// samples are the times of one operation, sorted.
type samples []time.Duration

func (s samples) quartile(q int) time.Duration { return s[(len(s)-1)*q/4] }

func (s samples) String() string {
	unit := time.Nanosecond
	if s.quartile(2) > 100*time.Microsecond {
		unit = time.Microsecond
	}
	return fmt.Sprintf("%v [%v, %v]", s.quartile(2).Round(unit), s.quartile(1).Round(unit), s.quartile(3).Round(unit))
}

type row struct {
	work, peerName string
	reel, peer     samples
}

func (r row) String() string {
	return fmt.Sprintf("%s\t%v\t%s\t%v\t%.2f", r.work, r.reel, r.peerName, r.peer, float64(r.reel.quartile(2))/float64(r.peer.quartile(2)))
}

// contender does one round of the work, and returns the time of one operation.
type contender func() (time.Duration, error)

// measure runs the two in turn, swapping who goes first, and drops the warm-up rounds.
func (r *row) measure(warmUp, rounds int, reel, peer contender) error {
	contenders, results := [2]contender{reel, peer}, [2]*samples{&r.reel, &r.peer}
	for round := range warmUp + rounds {
		for turn := range 2 {
			i := (round + turn) % 2
			took, err := contenders[i]()
			if err != nil {
				return fmt.Errorf("%s: %w", r.work, err)
			}
			if round >= warmUp {
				*results[i] = append(*results[i], took)
			}
		}
	}
	slices.Sort(r.reel)
	slices.Sort(r.peer)
	return nil
}
