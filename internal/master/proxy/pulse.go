package proxy

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/master"
	"github.com/saltgate/saltgate/internal/master/protocol"
)

// pulseInterval is how long the stream may be quiet before the master is pinged.
const pulseInterval = 2 * time.Second

// pulse notices that the master has gone, which salt-api's stream does not show: it stays open, and is only quiet.
type pulse struct {
	master.Listener
	heard atomic.Bool
}

func (p *pulse) Event(e master.Event) {
	p.heard.Store(true)
	p.Listener.Event(e)
}

// watch returns the cause once the master gives neither events nor answers, or when ctx ends.
func (p *pulse) watch(ctx context.Context, l *Link) error {
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pulseInterval):
		}
		if p.heard.Swap(false) {
			continue
		}
		patient, cancel := context.WithTimeout(ctx, protocol.StallAfter)
		err := l.Ping(patient)
		if cancel(); errors.Is(err, api.MasterUnavailable) && !p.heard.Load() {
			return err
		}
	}
}
