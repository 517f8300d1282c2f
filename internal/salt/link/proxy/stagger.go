package proxy

import (
	"context"
	"sync"
	"time"
)

// headStart is how long a request that has not been answered keeps the next one back.
// salt-api has long set it up by then, and is waiting for the master.
const headStart = 500 * time.Millisecond

// stagger keeps requests from starting together, where that makes salt-api fail them. Nobody could tell such a failure
// from that of a job which has run. The caller sends its request next, and calls letNextStart when that is over.
func (l *Link) stagger(ctx context.Context) (letNextStart func(), err error) {
	if !l.release().FailsSimultaneousRequests() {
		return func() {}, nil
	}
	if err := l.starting.Acquire(ctx, 1); err != nil {
		return nil, lost(false, err)
	}
	letNextStart = sync.OnceFunc(func() { l.starting.Release(1) })
	time.AfterFunc(headStart, letNextStart)
	return letNextStart, nil
}
