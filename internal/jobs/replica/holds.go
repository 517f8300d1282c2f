package replica

import (
	"context"
	"time"
)

// A hold keeps the results of a function from listeners while a replica's private call of it is not acknowledged.
// Redis has a copy of each, as such a call can outlast a leader.
const (
	holdsKey = "job-holds"
	// holdLife ends the hold of a replica that died before its call was acknowledged.
	holdLife = time.Minute
)

func (l *leader) hold(ctx context.Context, name, fun string) error {
	if err := l.beginHold(ctx, name, fun); err != nil {
		return err
	}
	return l.cluster.Client().HSet(ctx, l.cluster.Key(holdsKey), name, fun).Err()
}

func (l *leader) inheritHolds(ctx context.Context) {
	// These calls fail only when Redis is lost or ctx has ended, and either ends the term.
	for name, fun := range l.cluster.Client().HGetAll(ctx, l.cluster.Key(holdsKey)).Val() {
		_ = l.beginHold(ctx, name, fun)
	}
}

func (l *leader) beginHold(ctx context.Context, name, fun string) error {
	release, err := l.indexer.Hold(ctx, fun)
	if err != nil {
		return err
	}
	l.mu.Lock()
	earlier := l.holds[name]
	l.holds[name] = release
	l.mu.Unlock()
	if earlier != nil { // The question has come twice.
		earlier()
	}
	time.AfterFunc(holdLife, func() { l.release(ctx, name) })
	return nil
}

func (l *leader) release(ctx context.Context, name string) {
	l.mu.Lock()
	release := l.holds[name]
	delete(l.holds, name)
	l.mu.Unlock()
	if release == nil || l.term.Err() != nil {
		return
	}
	release()
	// If this fails, the next leader keeps the hold for holdLife.
	l.cluster.Client().HDel(context.WithoutCancel(ctx), l.cluster.Key(holdsKey), name)
}
