package proxy

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/link/protocol"
)

// pulseInterval is how long the stream may be quiet before the master is pinged.
const pulseInterval = 2 * time.Second

var errDeaf = errors.New("salt-api's stream has not brought the events of a job that the master accepted")

// pulse is a watchdog for salt-api's event stream, which stays open and merely goes quiet when events are being missed.
// That happens when the master has gone, and also after its restart: salt-api checks its login with the master after each
// event, and if the restart swallows that request, salt-api does not read the bus for a minute.
type pulse struct {
	// heard counts the stream's events and openings. While it is below due, an event is overdue.
	heard, due atomic.Uint64
}

// expect is called before a job is sent, and accepted once the master has taken it.
func (p *pulse) expect() (accepted func()) {
	next := p.heard.Load() + 1
	return func() {
		if p.heard.Load() < next {
			p.due.Store(next)
		}
	}
}

// watch returns the cause once the stream is quiet and should not be, or when ctx ends.
func (p *pulse) watch(ctx context.Context, ping func(context.Context) error) error {
	for overdueFor := time.Duration(0); overdueFor < protocol.StallAfter; {
		before := p.heard.Load()
		overdue := before < p.due.Load()
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pulseInterval):
		}
		var err error
		if p.heard.Load() == before {
			pingCtx, cancel := context.WithTimeout(ctx, protocol.StallAfter)
			err = ping(pingCtx)
			cancel()
		}
		switch {
		case p.heard.Load() != before:
			overdueFor = 0
		case errors.Is(err, api.MasterUnavailable):
			return err
		case overdue:
			overdueFor += pulseInterval
		}
	}
	return errDeaf
}
