package protocol

import (
	"context"
	"errors"
	"hash/maphash"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/link"
)

const (
	// After failureBurst failed logins, untried credentials are let through once in failureInterval.
	failureBurst    = 20
	failureInterval = 4 * time.Second
	// loginWait is how long a login waits for its turn.
	loginWait = 20 * time.Second
	// provenAtOnce bounds the failures that one changed password can cause.
	provenAtOnce = 8
	maxProven    = 1 << 14
	nameQueues   = 64
)

var errTooManyLogins = api.RateLimited.Errorf("too many logins are failing or waiting; try again shortly")

// LoginGate keeps failed logins from starving other calls. Each one puts a worker of the master to sleep for
// a second, and the master deals requests to its workers in strict rotation, asleep or not.
//
// Credentials that worked last time ("proven") go straight through. Others ("untried") go one at a time, within a
// budget of failures, and take turns by name, so that one script with a stale password holds only one place in the queue.
// The gate only orders logins: the master decides each one.
type LoginGate struct {
	seed     maphash.Seed
	failures *rate.Limiter
	trusted  *semaphore.Weighted
	untried  *semaphore.Weighted
	names    [nameQueues]*semaphore.Weighted

	mu sync.Mutex
	// proven holds digests that are too short to recover a password from.
	proven map[uint32]bool
}

// NewLoginGate makes a gate for one master.
func NewLoginGate() *LoginGate {
	g := &LoginGate{
		seed:     maphash.MakeSeed(),
		failures: rate.NewLimiter(rate.Every(failureInterval), failureBurst),
		trusted:  semaphore.NewWeighted(provenAtOnce),
		untried:  semaphore.NewWeighted(1),
		proven:   map[uint32]bool{},
	}
	for i := range g.names {
		g.names[i] = semaphore.NewWeighted(1)
	}
	return g
}

// Pass calls login when it is the turn of these credentials.
func (g *LoginGate) Pass(ctx context.Context, c link.Credentials, login func() (link.Token, error)) (link.Token, error) {
	digest := uint32(maphash.Comparable(g.seed, [3]string{c.Eauth, c.Username, c.Password}))
	ctx, cancel := context.WithTimeout(ctx, loginWait)
	defer cancel()
	lane, leave, err := g.enter(ctx, c.Username, digest)
	if err != nil {
		return link.Token{}, errTooManyLogins
	}
	defer leave()
	token, err := login()
	var pause time.Duration
	if errors.Is(err, api.Unauthenticated) {
		g.remember(digest, false)
		if lane == g.untried {
			pause = g.failures.Reserve().Delay()
		}
	} else if err == nil {
		g.remember(digest, true)
	}
	if pause > 0 {
		time.AfterFunc(pause, func() { lane.Release(1) })
	} else {
		lane.Release(1)
	}
	return token, err
}

// enter acquires one of the semaphores trusted and untried, and gives it as lane.
// The caller releases it, and then calls leave.
func (g *LoginGate) enter(
	ctx context.Context, name string, digest uint32,
) (lane *semaphore.Weighted, leave func(), err error) {
	if !g.isProven(digest) {
		queue := g.queueOf(name)
		if err := queue.Acquire(ctx, 1); err != nil {
			return nil, nil, err
		}
		if !g.isProven(digest) { // The login ahead may have proven them.
			if err := g.untried.Acquire(ctx, 1); err != nil {
				queue.Release(1)
				return nil, nil, err
			}
			return g.untried, func() { queue.Release(1) }, nil
		}
		queue.Release(1)
	}
	if err := g.trusted.Acquire(ctx, 1); err != nil {
		return nil, nil, err
	}
	if !g.isProven(digest) { // The login ahead may have failed with them.
		g.trusted.Release(1)
		return g.enter(ctx, name, digest)
	}
	return g.trusted, func() {}, nil
}

func (g *LoginGate) queueOf(name string) *semaphore.Weighted {
	return g.names[maphash.String(g.seed, name)%nameQueues]
}

func (g *LoginGate) isProven(digest uint32) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.proven[digest]
}

func (g *LoginGate) remember(digest uint32, worked bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !worked {
		delete(g.proven, digest)
		return
	}
	if len(g.proven) >= maxProven {
		clear(g.proven)
	}
	g.proven[digest] = true
}
