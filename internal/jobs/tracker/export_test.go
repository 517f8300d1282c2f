package tracker

import (
	"context"
	"time"
)

type Need = need

const (
	NeedNothing     = needNothing
	NeedProbe       = needProbe
	MasterPatience  = masterPatience
	MaxSingleProbes = maxSingleProbes
	BurstEvents     = burstEvents
	BurstMinions    = burstMinions
	WriteAtBytes    = writeAtBytes
)

// OnOwner runs fn on the owner, once that has applied the events so far.
func (t *Tracker) OnOwner(fn func()) {
	_ = t.sync(context.Background()) // It fails only if the tracker has stopped, and then fn does not run.
	t.doUnlessStopped(fn)
}

// Freeze stops the owner until thaw is called.
func (t *Tracker) Freeze() (thaw func()) {
	frozen, thawed := make(chan struct{}), make(chan struct{})
	go t.OnOwner(func() {
		close(frozen)
		<-thawed
	})
	<-frozen
	return func() { close(thawed) }
}

// HoldLoads keeps the loader from reading the index until resume is called.
func (t *Tracker) HoldLoads() (resume func()) {
	t.OnOwner(func() { t.loader.removals++ })
	return func() { t.OnOwner(func() { t.loader.removals-- }) }
}

// AwaitsResources reports whether a job cannot be judged until it has read the fleet's resources.
func (t *Tracker) AwaitsResources(jid string) (waits bool) {
	t.OnOwner(func() {
		j := t.jobs[jid]
		waits = j.needsResources() && j.Tally.Pending > 0 && t.inbox.State().Connected
	})
	return waits
}

// Advance moves a job on to a time, and says what it needs then.
func (t *Tracker) Advance(jid string, now time.Time) (next Need) {
	t.OnOwner(func() { next = t.advance(t.jobs[jid], now, t.inbox.State()) })
	return next
}

// SetProbed pretends that a job's minions have been asked, and have until due to answer.
func (t *Tracker) SetProbed(jid string, due time.Time) {
	t.OnOwner(func() { t.setProbed(t.jobs[jid], due) })
}

// EndRound ends a round of probes whose answers have all been fired.
func (t *Tracker) EndRound(jid string) {
	t.OnOwner(func() {
		t.setProbed(t.jobs[jid], time.Now().Add(-time.Second))
		t.advance(t.jobs[jid], time.Now(), t.inbox.State())
	})
}

func (t *Tracker) setProbed(j *job, due time.Time) {
	j.askedIn = t.inbox.State().Epoch
	j.due = due
}

func (t *Tracker) UnwrittenBytes() (bytes int) {
	t.OnOwner(func() { bytes = t.writer.bytes })
	return bytes
}

func (w *Waiter) EarlyReturns() int { return len(w.stream.early) }
