package jobs

import (
	"context"
	"time"
)

// A hold keeps the results of a function from listeners while a replica's own call of it is not acknowledged.
// Redis has a copy of each, as such a call can outlast a leader.
const (
	holdsKey = "job-holds"
	// holdLife ends the hold of a replica that died before its call was acknowledged.
	holdLife = time.Minute
)

func (l *leader) hold(ctx context.Context, name, fun string) error {
	l.beginHold(ctx, name, fun)
	return l.Cluster.Client().HSet(ctx, l.Cluster.Key(holdsKey), name, fun).Err()
}

func (l *leader) inheritHolds(ctx context.Context) {
	// If Redis fails here, the term ends too.
	for name, fun := range l.Cluster.Client().HGetAll(ctx, l.Cluster.Key(holdsKey)).Val() {
		l.beginHold(ctx, name, fun)
	}
}

func (l *leader) beginHold(ctx context.Context, name, fun string) {
	settled := l.tracker.ownCall(fun)
	if _, repeated := l.holds.LoadOrStore(name, settled); repeated {
		settled()
	}
	time.AfterFunc(holdLife, func() { l.release(ctx, name) })
}

func (l *leader) release(ctx context.Context, name string) {
	if settled, held := l.holds.LoadAndDelete(name); held && l.term.Err() == nil {
		settled.(func())() //nolint:forcetypeassert // The map holds nothing else.
		// If this fails, the next leader holds it for holdLife.
		l.Cluster.Client().HDel(context.WithoutCancel(ctx), l.Cluster.Key(holdsKey), name)
	}
}
