// Package readbudget bounds the memory that answers with large returns take, however many are asked for at once.
//
// Decoding a return and writing it as JSON takes several times its size. So a request reserves the size of what it is
// about to read, and holds that share until its answer is sent. The package depends on nothing of ours.
package readbudget

import (
	"context"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// Free is the size up to which a read needs no share, and so never waits.
	Free = 1 << 20
	// Large is the size above which a read goes into a queue of its own, so that ordinary pages do not wait behind it.
	Large = 8 << 20
	// All is the bytes that the reads of one queue may hold together. A read that is larger runs alone.
	All = 24 << 20
	// maxHold is how long a request may keep others waiting while its client takes the answer.
	maxHold = time.Minute
)

// Budget is what the requests of one server share.
type Budget struct{ medium, large queue }

type queue struct {
	bytes   *semaphore.Weighted
	waiting atomic.Int32
}

// New gives a budget of which nothing is reserved.
func New() *Budget {
	return &Budget{
		medium: queue{bytes: semaphore.NewWeighted(All)},
		large:  queue{bytes: semaphore.NewWeighted(All)},
	}
}

// share is what one request holds of the budget.
type share struct {
	budget *Budget
	// request ends when the client leaves, even if the handler goes on with a context that does not.
	request context.Context

	mu sync.Mutex
	// queue is nil while nothing is held.
	queue *queue
	bytes int
	since time.Time
}

type key struct{}

// Begin gives a request the context with which it can reserve. Release must be called when its answer has been sent.
func (b *Budget) Begin(request context.Context) context.Context {
	return context.WithValue(request, key{}, &share{budget: b, request: request})
}

// Reserve waits until the request may read so many bytes, and fails only if its client leaves first.
// A request that has a share goes on with that, as two that each held one and waited for more would never end.
// Work that no request started does not wait.
func Reserve(ctx context.Context, bytes int) error {
	s, ok := ctx.Value(key{}).(*share)
	if !ok || bytes <= Free {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.queue != nil {
		return nil
	}
	q := &s.budget.medium
	if bytes > Large {
		q = &s.budget.large
	}
	q.waiting.Add(1)
	defer q.waiting.Add(-1)
	if err := q.bytes.Acquire(s.request, weight(bytes)); err != nil {
		return err
	}
	s.queue, s.bytes, s.since = q, bytes, time.Now()
	return nil
}

func weight(bytes int) int64 { return int64(min(bytes, All)) }

// Reserved gives the bytes that the request holds a share for.
func Reserved(ctx context.Context) int {
	s, ok := ctx.Value(key{}).(*share)
	if !ok {
		return 0
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.bytes
}

// Overdue reports whether the request has held its share for too long while others wait. Its client should be dropped.
func Overdue(ctx context.Context) bool {
	s, ok := ctx.Value(key{}).(*share)
	if !ok {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.queue != nil && s.queue.waiting.Load() > 0 && time.Since(s.since) > maxHold
}

// Release gives back the request's share, if it has one.
func Release(ctx context.Context) {
	s, ok := ctx.Value(key{}).(*share)
	if !ok {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.queue == nil {
		return
	}
	queue, bytes := s.queue, s.bytes
	s.queue, s.bytes = nil, 0
	go func() { // The end of the answer does not wait for this.
		FreeGarbage(bytes) // Else the next read's memory would come on top of this one's.
		queue.bytes.Release(weight(bytes))
	}()
}

// FreeGarbage gives unused memory back to the system, if a read of so many bytes is one that runs alone.
// By itself, Go's collector would first let the heap grow to twice what that read has used.
func FreeGarbage(bytes int) {
	if bytes >= All {
		debug.FreeOSMemory()
	}
}
