package jobs

import (
	"sync/atomic"
	"testing"
)

type missCounter struct{ atomic.Int32 }

func (*missCounter) JobChanged(*Change) {}
func (c *missCounter) JobsMissed()      { c.Add(1) }

func TestObserversHearOfEventsPastTheBacklog(t *testing.T) {
	r, missed := newRig(t, ""), &missCounter{}
	jid := r.newJID()
	flood := func(events int) {
		r.tracker.mu.Lock()
		for range events {
			r.announce(jid, "web1")
		}
		r.tracker.mu.Unlock()
		check(t, r.catchUp(t.Context()))
	}
	r.tracker.mu.Lock()
	r.Observe(missed)
	r.tracker.mu.Unlock()
	if flood(100); missed.Load() != 0 {
		t.Error("a miss was reported with room in the backlog")
	}
	if flood(maxBacklog + 1); missed.Load() != 1 {
		t.Errorf("%d misses were reported for one overflow", missed.Load())
	}
}
