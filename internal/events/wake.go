package events

import (
	"runtime"
	"slices"
	"time"
)

// Streams are woken wakePerCore at a time. The next ones follow after wakePause, or up to
// maxWakePauses of those while the last ones are still writing.
const (
	wakePerCore   = 4
	wakePause     = time.Millisecond
	maxWakePauses = 8
)

func (r *ring) startWaking() {
	if !r.waking && r.waiting.Len() > 0 {
		r.waking = true
		go r.wake()
	}
}

// wake lets the waiting streams go a few at a time. Woken at once, thousands would queue for the
// processor ahead of every ordinary request; and one that waits its turn takes more events in one write.
func (r *ring) wake() {
	r.mu.Lock()
	defer r.mu.Unlock()
	size := wakePerCore * runtime.GOMAXPROCS(0)
	writing := func(s *Subscription) bool { return s.place == nil && !s.closed }
	for r.due() != nil {
		var woken []*Subscription
		for s := r.due(); s != nil && len(woken) < size; s = r.due() {
			s.stopWaiting()
			close(s.woken)
			woken = append(woken, s)
		}
		for pauses := 0; pauses < maxWakePauses && r.due() != nil && slices.ContainsFunc(woken, writing); pauses++ {
			r.mu.Unlock()
			time.Sleep(wakePause)
			r.mu.Lock()
		}
	}
	r.waking = false
}

// due gives the stream that has waited longest, if there is anything for it.
func (r *ring) due() *Subscription {
	if front := r.waiting.Front(); front != nil {
		if s := front.Value.(*Subscription); s.slot < r.next || r.closed {
			return s
		}
	}
	return nil
}
