package bucket

import (
	"context"
	"iter"
	"sync"
)

// Each calls work on up to width items at once, and yields the results in the
// items' order. Most requests to a bucket are small, and cost only their wait.
func Each[T, R any](ctx context.Context, items []T, width int, work func(context.Context, T) R) iter.Seq2[T, R] {
	return func(yield func(T, R) bool) {
		var wg sync.WaitGroup
		defer wg.Wait()
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		var running []chan R
		for i, item := range items {
			for next := i + len(running); next < len(items) && len(running) < width; next++ {
				result := make(chan R, 1)
				running = append(running, result)
				wg.Go(func() { result <- work(ctx, items[next]) })
			}
			result := <-running[0]
			running = running[1:]
			if !yield(item, result) {
				return
			}
		}
	}
}
