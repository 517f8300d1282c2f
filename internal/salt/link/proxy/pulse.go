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

// pulse notices that events are being missed, which salt-api's stream does not show: it stays open, and is only quiet.
// Either the master has gone, or salt-api has not come back to the bus. It asks the master about its login after each
// event, and a question that a restart swallows keeps it away for a minute.
type pulse struct {
	// heard counts the stream's events and openings. The stream owes an event while that is below due.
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
	for owed := time.Duration(0); owed < protocol.StallAfter; {
		before := p.heard.Load()
		owing := before < p.due.Load()
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pulseInterval):
		}
		var err error
		if p.heard.Load() == before {
			patient, cancel := context.WithTimeout(ctx, protocol.StallAfter)
			err = ping(patient)
			cancel()
		}
		switch {
		case p.heard.Load() != before:
			owed = 0
		case errors.Is(err, api.MasterUnavailable):
			return err
		case owing:
			owed += pulseInterval
		}
	}
	return errDeaf
}
