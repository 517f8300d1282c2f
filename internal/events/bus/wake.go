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
	done    chan struct{}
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

func (r *ring) startWaking() {
	if !r.waking && r.waiting.Len() > 0 {
		r.waking = true
		go r.wake()
	}
}

// wake lets the waiting streams go a few at a time, and leaves the processor idle for most of the time. Woken at once,
// thousands would queue for it ahead of every ordinary request; and one that waits its turn takes more events in one write.
func (r *ring) wake() {
	for {
		start := time.Now()
		done, more := r.wakeGroup()
		if !more {
			return
		}
		select {
		case <-done:
		case <-time.After(maxWork):
		}
		time.Sleep(min(restPerWork*time.Since(start), maxRest))
	}
}

// wakeGroup wakes the next group. It gives a channel that closes when the group has written, and whether more
// streams have something to read.
func (r *ring) wakeGroup() (done <-chan struct{}, more bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	g := &group{done: make(chan struct{})}
	size := wakePerCore * runtime.GOMAXPROCS(0)
	for s := r.due(); s != nil && g.writing < size; s = r.due() {
		s.stopWaiting()
		close(s.woken)
		s.group = g
		g.writing++
	}
	r.waking = r.due() != nil
	return g.done, r.waking
}

// due gives the stream that has waited longest, if there is anything for it.
func (r *ring) due() *Subscription {
	if front := r.waiting.Front(); front != nil {
		if s := front.Value.(*Subscription); s.slot < r.next() || r.closed {
			return s
		}
	}
	return nil
}
