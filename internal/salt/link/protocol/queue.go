package protocol

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"

	"github.com/saltgate/saltgate/api"
)

const (
	// queueWait is how long a request waits for its turn, and maxWaiting is how many may.
	queueWait  = 10 * time.Second
	maxWaiting = 1024
	// StallAfter is how long the master may answer nothing before it is pinged, and then how long a ping may take.
	StallAfter = 5 * time.Second
)

var (
	errBusy    = api.MasterUnavailable.Errorf("the master is too busy to take the request, and nothing was sent")
	errStalled = api.MasterUnavailable.Errorf("the master has stopped answering, so the request was not sent")
)

// Queue limits the requests that are in flight, and those that wait for a slot.
//
// It also refuses writes while the master has stalled. Such a master accepts every request, and carries them
// all out when it recovers, long after their callers were told that the outcome is unknown.
type Queue struct {
	slots   *semaphore.Weighted
	waiting atomic.Int64
	ping    func(context.Context) error
	pings   singleflight.Group

	mu       sync.Mutex
	inFlight int
	// silentSince is when the master last answered while requests were in flight, or when the first of them was sent.
	// It is zero once the master has answered and none is left.
	silentSince time.Time
}

// NewQueue makes a queue with so many slots. ping sends a request that changes nothing, through this queue.
// Only writes need it.
func NewQueue(slots int64, ping func(context.Context) error) *Queue {
	return &Queue{slots: semaphore.NewWeighted(slots), ping: ping}
}

// Enter waits for a slot, which the caller gives up with Leave. After an error nothing may be sent.
func (q *Queue) Enter(ctx context.Context, write bool) error {
	if write && q.silent() && !q.respondsToPing(ctx) {
		return errStalled
	}
	if ctx.Err() != nil || !q.slots.TryAcquire(1) {
		if !q.wait(ctx) {
			return errBusy
		}
		if write && q.silent() { // The slot was freed by a request that timed out.
			q.slots.Release(1)
			return errStalled
		}
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.inFlight++
	if q.silentSince.IsZero() {
		q.silentSince = time.Now()
	}
	return nil
}

// Leave frees a slot, and says whether the master answered.
func (q *Queue) Leave(answered bool) {
	defer q.slots.Release(1)
	q.mu.Lock()
	defer q.mu.Unlock()
	q.inFlight--
	switch {
	case answered && q.inFlight == 0:
		q.silentSince = time.Time{}
	case answered:
		q.silentSince = time.Now()
	}
}

func (q *Queue) wait(ctx context.Context) bool {
	defer q.waiting.Add(-1)
	if q.waiting.Add(1) > maxWaiting {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, queueWait)
	defer cancel()
	return q.slots.Acquire(ctx, 1) == nil
}

func (q *Queue) silent() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return !q.silentSince.IsZero() && time.Since(q.silentSince) > StallAfter
}

// respondsToPing tells a stalled master from one that is only slow over one request. Concurrent callers share one ping.
func (q *Queue) respondsToPing(ctx context.Context) bool {
	_, _, _ = q.pings.Do("", func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), StallAfter)
		defer cancel()
		return nil, q.ping(ctx)
	})
	return !q.silent() // An answer to any request will do.
}
