package bus

import (
	"runtime"
	"time"
)

// Streams are woken in groups of wakePerCore for each core. When a group has written, or after maxWork, the next
// one waits restPerWork times as long, and at most maxRest.
const (
	wakePerCore = 8
	restPerWork = 6
	maxWork     = 4 * time.Millisecond
	maxRest     = 8 * time.Millisecond
)

// group is streams that were woken together. The ring's lock guards it.
type group struct {
	writing int
	// done is closed when all have written.
	done chan struct{}
	// behind says that one of them had more to read than it takes in a turn. It never changes once they are woken.
	behind bool
}

// leaveGroup notes that a stream has written what it was woken for.
func (s *Subscription) leaveGroup() {
	if g := s.group; g != nil {
		s.group = nil
		g.writing--
		if g.writing == 0 {
			close(g.done)
		}
	}
}

func groupSize() int { return wakePerCore * runtime.GOMAXPROCS(0) }

func (r *ring) startWaking() {
	if !r.waking && (r.ready.Len() > 0 || r.due() != nil) {
		r.waking = true
		go r.wake()
	}
}

// wake lets the streams go a few at a time, and leaves the processor idle for most of the time unless they fall behind.
// Let go at once, hundreds would queue for it ahead of every ordinary request and of the tracker.
// And a stream that waits its turn takes more events in one write.
func (r *ring) wake() {
	for {
		start := time.Now()
		g, more := r.wakeGroup()
		if !more {
			return
		}
		select {
		case <-g.done:
		case <-time.After(maxWork):
		}
		if !g.behind {
			time.Sleep(min(restPerWork*time.Since(start), maxRest))
		}
	}
}

// wakeGroup wakes the next group, and reports whether more streams have something to read.
func (r *ring) wakeGroup() (g *group, more bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for s := r.due(); s != nil; s = r.due() {
		s.moveTo(&r.ready)
	}
	g = &group{done: make(chan struct{})}
	for size := groupSize(); g.writing < size && r.ready.Len() > 0; g.writing++ {
		s := r.ready.Front().Value.(*Subscription)
		s.stopWaiting()
		close(s.woken)
		s.group = g
		g.behind = g.behind || r.next()-s.slot > maxBatch
	}
	r.waking = r.ready.Len() > 0
	return g, r.waking
}

// due gives the idle stream that has waited longest, if there is now anything for it.
func (r *ring) due() *Subscription {
	if front := r.idle.Front(); front != nil {
		if s := front.Value.(*Subscription); s.slot < r.next() || r.closed {
			return s
		}
	}
	return nil
}
