package replica

import (
	"time"

	"github.com/saltgate/saltgate/internal/jobs/inbox"
	"github.com/saltgate/saltgate/internal/jobs/tracker"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
)

// BusState tells how well this replica's own bus has been heard.
func (r *Replica) BusState() inbox.State { return r.inbox.State() }

// Event implements link.Listener. While this replica leads, its tracker feeds the streams in the place of its inbox.
func (r *Replica) Event(e link.Event) {
	if l := r.leader.Load(); l != nil {
		l.indexer.Event(e)
	} else {
		r.inbox.Event(e)
	}
}

// Drained implements link.DrainListener.
func (r *Replica) Drained(at time.Time) {
	if l := r.leader.Load(); l != nil {
		l.indexer.Drained(at)
	}
}

// Connected implements link.Listener.
func (r *Replica) Connected() { r.setConnected(true) }

// Disconnected implements link.Listener.
func (r *Replica) Disconnected(error) { r.setConnected(false) }

func (r *Replica) setConnected(connected bool) {
	r.leaderChange.Lock()
	defer r.leaderChange.Unlock()
	r.inbox.SetConnected(connected)
	if l := r.leader.Load(); l != nil {
		l.indexer.Inbox().SetConnected(connected)
	}
}

// setLeader turns the bus's events to a leader of this process, or back if l is nil.
func (r *Replica) setLeader(l *leader) {
	r.leaderChange.Lock()
	defer r.leaderChange.Unlock()
	r.leader.Store(l)
	if l != nil && r.inbox.State().Connected {
		l.indexer.Connected()
	}
}

// receiver hands on the returns that the bus brings while this replica does not lead.
type receiver struct{ replica *Replica }

func (r receiver) Receive(e link.Event, storage inbox.Storage) {
	if storage == inbox.Unstored {
		return // If the leader lets it count, a stream reads it from the index.
	}
	record, _ := normalize.FromEvent(e.Tag, e.Data)
	onReturn := r.replica.options.Tracker.OnReturn
	for _, ret := range record.Returns {
		r.replica.streams.Offer(tracker.Delivery{Load: record.Load, Return: ret, Event: &e})
		if onReturn != nil && !ret.Unconfirmed {
			onReturn(record.Load, ret)
		}
	}
}

func (r receiver) Knows(jid string) bool { return r.replica.streams.Has(jid) }

// Tick does nothing, as only the leader judges silence.
func (receiver) Tick(time.Time) {}

// Overflowed does nothing, as a stream reads what it has missed from the index when its job ends.
func (receiver) Overflowed() {}
