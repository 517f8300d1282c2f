package tracker

import (
	"maps"
	"time"

	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// A return that the master has announced and not stored is either true, because the job cache is full, or forged by
// another minion. So it is set aside while the minion is asked about the job. If no stored return comes, it counts
// as unconfirmed.

const (
	// unstoredAlarm is how long ReturnsUnstored is true after such a return.
	unstoredAlarm = time.Minute
	// maxUnstoredBytes bounds what one job sets aside. Further returns lose their values.
	maxUnstoredBytes = 16 << 20
)

type returnKey struct{ jid, minion string }

// applyUnstored takes the event of such a return. Only a minion that the job waits for can have one.
func (t *Tracker) applyUnstored(record normalize.Record, e link.Event) {
	for _, ret := range record.Returns {
		t.noteProbeAnswer(record.Load, ret) // At worst, a forged one keeps a job open.
		ret.Unconfirmed = true
		t.update(record.Load.JID, func(j *job) { t.setAside(j, Delivery{Load: record.Load, Return: ret, Event: &e}) })
	}
}

func (t *Tracker) setAside(j *job, d Delivery) {
	minion := d.Return.Minion
	if j.possible[minion] {
		t.noteWorking(j, minion)
	}
	s := j.slots[minion]
	if s == nil || s.Answered {
		return
	}
	j.unstoredBytes += value.Weigh(d.Event.Data)
	if j.unstoredBytes > maxUnstoredBytes {
		d.Event = nil
		d.Return.Value = nil
		d.Return.Lost = true
	}
	s.unstored = &d
	t.unstored[returnKey{j.Load.JID, minion}] = time.Now()
	t.unstoredAt.Store(time.Now().UnixNano())
	if !pending(s) {
		t.takeUnstored(j, s)
		t.touch(j)
	}
}

// takeUnstored lets the return that was set aside count.
func (t *Tracker) takeUnstored(j *job, s *slot) {
	d := *s.unstored
	t.o.Streams.Offer(d)
	t.mergeReturn(j, d.Return, true)
}

// confirm follows a return that can be believed. If the master was merely slow to store it, the alarm ends.
func (t *Tracker) confirm(jid, minion string) {
	key := returnKey{jid, minion}
	if _, raised := t.unstored[key]; !raised {
		return
	}
	delete(t.unstored, key)
	if len(t.unstored) == 0 {
		t.unstoredAt.Store(0)
	}
}

func (t *Tracker) forgetOldUnstored(now time.Time) {
	maps.DeleteFunc(t.unstored, func(_ returnKey, at time.Time) bool { return now.Sub(at) > unstoredAlarm })
}

// ReturnsUnstored reports whether the master has lately announced a return that it did not store.
func (t *Tracker) ReturnsUnstored() bool {
	return time.Since(time.Unix(0, t.unstoredAt.Load())) < unstoredAlarm
}
