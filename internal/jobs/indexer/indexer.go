// Package indexer runs a tracker and its reconciler in this process. One process has an indexer for its whole life,
// and a replica has one while it leads.
package indexer

import (
	"context"
	"sync"
	"time"

	"github.com/saltgate/saltgate/internal/jobs/inbox"
	"github.com/saltgate/saltgate/internal/jobs/reconcile"
	"github.com/saltgate/saltgate/internal/jobs/tracker"
	"github.com/saltgate/saltgate/internal/salt/link"
)

// Options are those of the two parts.
type Options struct {
	Tracker    tracker.Options
	Reconciler reconcile.Options
}

// Indexer is the one writer of a job index. It is a link.DrainListener, and must hear every event of the master's bus.
type Indexer struct {
	*tracker.Tracker
	*reconcile.Reconciler
}

// Open shuts every earlier indexer out of the index, and takes up the jobs that it has as running. The indexer needs Run.
func Open(ctx context.Context, o Options) (*Indexer, error) {
	t, err := tracker.Open(ctx, o.Tracker)
	if err != nil {
		return nil, err
	}
	return &Indexer{Tracker: t, Reconciler: reconcile.New(t, o.Reconciler)}, nil
}

// Run works until ctx ends, and then writes what is left.
func (x *Indexer) Run(ctx context.Context) {
	var tasks sync.WaitGroup
	tasks.Go(func() { x.Tracker.Run(ctx) })
	tasks.Go(func() { x.Reconciler.Run(ctx) })
	tasks.Wait()
}

// Current reports whether the backfill is complete, and no gap is open.
func (x *Indexer) Current() bool { return x.History().Current }

// BusState tells how well the bus has been heard.
func (x *Indexer) BusState() inbox.State { return x.Inbox().State() }

// Connected implements link.Listener.
func (x *Indexer) Connected() { x.Inbox().Connected() }

// Event implements link.Listener.
func (x *Indexer) Event(e link.Event) { x.Inbox().Event(e) }

// Drained implements link.DrainListener.
func (x *Indexer) Drained(at time.Time) { x.Inbox().Drained(at) }

// Disconnected implements link.Listener.
func (x *Indexer) Disconnected(cause error) { x.Inbox().Disconnected(cause) }
