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
	// StallAfter is how long the master may answer nothing before it is doubted, and then how long a ping may take.
	StallAfter = 5 * time.Second
)

var (
	errBusy    = api.MasterUnavailable.Errorf("the master is too busy to take the request, and nothing was sent")
	errStalled = api.MasterUnavailable.Errorf("the master has stopped answering, so the request was not sent")
)

// Queue bounds the requests that are under way, and those that wait.
//
// It also keeps writes from a master that has stalled. Such a master takes every request, and carries them
// all out when it wakes, long after their callers were told that the outcome is unknown.
type Queue struct {
	places  *semaphore.Weighted
	waiting atomic.Int64
	ping    func(context.Context) error
	pings   singleflight.Group

	mu       sync.Mutex
	underWay int
	// owedSince is when the master's present silence began, or zero if it owes no answer.
	owedSince time.Time
}

// NewQueue makes a queue with so many places. ping sends a request that changes nothing, through this queue.
// Only writes need it.
func NewQueue(places int64, ping func(context.Context) error) *Queue {
	return &Queue{places: semaphore.NewWeighted(places), ping: ping}
}

// Enter waits for a place, which the caller gives up with Leave. After an error nothing may be sent.
func (q *Queue) Enter(ctx context.Context, write bool) error {
	if write && q.silent() && !q.wakes(ctx) {
		return errStalled
	}
	if ctx.Err() != nil || !q.places.TryAcquire(1) {
		if !q.wait(ctx) {
			return errBusy
		}
		if write && q.silent() { // The place is that of a request that gave up.
			q.places.Release(1)
			return errStalled
		}
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.underWay++
	if q.owedSince.IsZero() {
		q.owedSince = time.Now()
	}
	return nil
}

// Leave gives up a place, and says whether the master answered.
func (q *Queue) Leave(answered bool) {
	defer q.places.Release(1)
	q.mu.Lock()
	defer q.mu.Unlock()
	q.underWay--
	switch {
	case answered && q.underWay == 0:
		q.owedSince = time.Time{}
	case answered:
		q.owedSince = time.Now()
	}
}

func (q *Queue) wait(ctx context.Context) bool {
	defer q.waiting.Add(-1)
	if q.waiting.Add(1) > maxWaiting {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, queueWait)
	defer cancel()
	return q.places.Acquire(ctx, 1) == nil
}

func (q *Queue) silent() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return !q.owedSince.IsZero() && time.Since(q.owedSince) > StallAfter
}

// wakes tells a stalled master from one that is only slow over one request. All who ask share one ping.
func (q *Queue) wakes(ctx context.Context) bool {
	_, _, _ = q.pings.Do("", func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), StallAfter)
		defer cancel()
		return nil, q.ping(ctx)
	})
	return !q.silent() // An answer to any request will do.
}
