// Package readahead works on the next few items of a list while the caller uses
// one result, and gives the results in the list's order.
//
//	for object, body := range readahead.Each(ctx, objects, 8, fetch) {
//		use(object, body)
//	}
//
// The work function is called from several goroutines at once. A [Queue] belongs to one.
package readahead

import (
	"context"
	"iter"
)

// Policy reports whether work may start on the item at index next while the caller
// waits for the earlier one at index awaited.
type Policy func(awaited, next int) bool

// Queue holds the items whose results have not been taken.
type Queue[T, R any] struct {
	items    []T
	work     func(T) R
	mayStart Policy
	taken    int
	// started has the results of the items from index taken on.
	started []chan R
}

// New returns a queue. No work starts before the first Next. The caller must close it.
func New[T, R any](items []T, mayStart Policy, work func(T) R) *Queue[T, R] {
	return &Queue[T, R]{items: items, work: work, mayStart: mayStart}
}

// Peek returns the item whose result Next would return, if any is left.
func (q *Queue[T, R]) Peek() (item T, ok bool) {
	if q.taken == len(q.items) {
		return item, false
	}
	return q.items[q.taken], true
}

// Next waits for the result of the next item. There must be one.
func (q *Queue[T, R]) Next() R {
	for next := q.taken + len(q.started); next < len(q.items); next++ {
		if next > q.taken && !q.mayStart(q.taken, next) {
			break
		}
		result := make(chan R, 1)
		q.started = append(q.started, result)
		go func() { result <- q.work(q.items[next]) }()
	}
	first := q.started[0]
	q.started = q.started[1:]
	q.taken++
	return <-first
}

// Close waits for the work that has started.
func (q *Queue[T, R]) Close() {
	for _, result := range q.started {
		<-result
	}
	q.started = nil
}

// Each yields each item with its result, and works on up to width at once.
// If the caller stops early, it cancels the work that has started and waits for it.
func Each[T, R any](ctx context.Context, items []T, width int, work func(context.Context, T) R) iter.Seq2[T, R] {
	return func(yield func(T, R) bool) {
		ctx, cancel := context.WithCancel(ctx)
		withinWidth := func(awaited, next int) bool { return next-awaited < width }
		q := New(items, withinWidth, func(item T) R { return work(ctx, item) })
		defer q.Close()
		defer cancel()
		for _, item := range items {
			if !yield(item, q.Next()) {
				return
			}
		}
	}
}
