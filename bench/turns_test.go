package main

import (
	"errors"
	"slices"
	"testing"
	"time"
)

func counter(name string) contender[float64] {
	var turns float64
	return contender[float64]{name: name, turn: func() (float64, error) { turns++; return turns, nil }}
}

func TestTurnsDropTheWarmUp(t *testing.T) {
	samples, err := takeTurns(t.Context(), plan{warmUp: 2, rounds: 3}, []contender[float64]{counter("a"), counter("b")})
	if want := []float64{3, 4, 5}; err != nil || !slices.Equal(samples[0], want) || !slices.Equal(samples[1], want) {
		t.Fatal(samples, err)
	}
}

func TestAFailedCheckFailsTheRow(t *testing.T) {
	c := counter("a")
	c.check = func() error { return errReadBack }
	if _, err := takeTurns(t.Context(), plan{rounds: 1}, []contender[float64]{c}); !errors.Is(err, errReadBack) {
		t.Fatal(err)
	}
}

func TestAMissingPeerIsSkippedButNotInCI(t *testing.T) {
	contenders := []contender[float64]{counter("a"), {name: "b", missing: missingError("b")}}
	t.Setenv("CI", "")
	samples, err := takeTurns(t.Context(), plan{rounds: 1}, contenders)
	if err != nil || summarize(contenders, samples, func(f float64) float64 { return f })[1].Skipped != "needs b" {
		t.Fatal(samples, err)
	}
	t.Setenv("CI", "true")
	if _, err := takeTurns(t.Context(), plan{rounds: 1}, contenders); !errors.Is(err, missingError("b")) {
		t.Fatal(err)
	}
}

func TestASlowContenderHasItsTurnsAcrossTheRun(t *testing.T) {
	var rounds []int
	for round := range 100 {
		if !(plan{rounds: 100, budget: time.Second}).sitsOut(round, len(rounds), time.Duration(len(rounds))*time.Minute) {
			rounds = append(rounds, round)
		}
	}
	if !slices.Equal(rounds, []int{0, 20, 40, 60, 80}) {
		t.Fatal(rounds)
	}
}
