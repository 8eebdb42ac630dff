package readahead_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/reel/reel/flush/readahead"
)

func ExampleEach() {
	upper := func(_ context.Context, word string) string { return strings.ToUpper(word) }
	for word, result := range readahead.Each(context.Background(), []string{"one", "two", "three"}, 2, upper) {
		fmt.Println(word, result)
	}
	// Output:
	// one ONE
	// two TWO
	// three THREE
}

func TestResultsKeepTheirOrderWhenWorkEndsBackwards(t *testing.T) {
	done := []chan struct{}{make(chan struct{}), make(chan struct{}), make(chan struct{}), make(chan struct{})}
	close(done[3])
	var got []int
	for _, result := range readahead.Each(t.Context(), []int{0, 1, 2}, 3, func(_ context.Context, i int) int {
		<-done[i+1]
		close(done[i])
		return i * 10
	}) {
		got = append(got, result)
	}
	if fmt.Sprint(got) != "[0 10 20]" {
		t.Error(got)
	}
}

func TestStoppingEarlyEndsTheWorkWithinTheWidth(t *testing.T) {
	var finished atomic.Int32
	for range readahead.Each(t.Context(), []int{0, 1, 2, 3, 4, 5}, 3, func(ctx context.Context, i int) int {
		if i > 0 {
			<-ctx.Done()
		}
		finished.Add(1)
		return i
	}) {
		break
	}
	if finished.Load() != 3 {
		t.Errorf("%d items were worked on, want 3", finished.Load())
	}
}
