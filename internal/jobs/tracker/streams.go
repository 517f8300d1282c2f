package tracker

import (
	"slices"
	"sync"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
)

// Delivery is a return on its way to a waiter.
type Delivery struct {
	Load   normalize.Load
	Return normalize.Return
	// Event is the return as Salt sent it, secrets included. It is nil for a return that the bus missed.
	Event *link.Event
}

// Streams hands each minion's first return to the waiters that stream its job. There is one for a process.
// It is safe for concurrent use.
type Streams struct {
	mu sync.Mutex
	// waiters has the streaming waiters by jid, and under "" those whose job is being sent.
	waiters map[string]map[*Waiter]struct{}
}

// stream is what Streams keeps of a waiter, under its lock.
type stream struct {
	kind api.JobKind
	// jid is empty until the master has accepted the job. early has the returns of any job that came before that.
	jid   string
	early []Delivery
	// given holds the minions whose return the waiter has got.
	given map[string]bool
}

// NewStreams makes an empty set.
func NewStreams() *Streams { return &Streams{waiters: map[string]map[*Waiter]struct{}{}} }

// Send sends a job. If its waiter streams, it gets the job's returns from now on until it is closed.
func (s *Streams) Send(l Launch) (Acceptance, error) {
	w := l.Waiter
	if !w.Streams() {
		return l.Send()
	}
	// Returns can overtake the acknowledgement that names their jid.
	s.mu.Lock()
	s.add(w)
	s.mu.Unlock()
	w.OnClose(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.remove(w)
	})
	accepted, err := l.Send()
	if err != nil {
		w.Close()
		return accepted, err
	}
	s.name(w, accepted)
	return accepted, nil
}

// name gives a waiter its jid, and those of the early returns that were its job's.
func (s *Streams) name(w *Waiter, a Acceptance) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.remove(w)
	w.stream.jid = a.Load.JID
	s.add(w)
	if a.Reply != nil { // The reply to a wheel call takes the place of its event, which may be trimmed.
		give(w, Delivery{Load: a.Load, Return: normalize.Return{Minion: normalize.Master}, Event: a.Reply})
	}
	for _, d := range w.stream.early {
		if d.Load.JID == a.Load.JID {
			give(w, d)
		}
	}
	w.stream.early = nil
}

func (s *Streams) add(w *Waiter) {
	jid := w.stream.jid
	if s.waiters[jid] == nil {
		s.waiters[jid] = map[*Waiter]struct{}{}
	}
	s.waiters[jid][w] = struct{}{}
}

func (s *Streams) remove(w *Waiter) {
	jid := w.stream.jid
	delete(s.waiters[jid], w)
	if len(s.waiters[jid]) == 0 {
		delete(s.waiters, jid)
	}
}

// Offer hands a return to the waiters that stream its job, or that may turn out to.
func (s *Streams) Offer(d Delivery) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for w := range s.waiters[""] {
		if d.Load.Kind == w.stream.kind && d.Load.Kind != api.KindWheel {
			w.stream.early = append(w.stream.early, d)
		}
	}
	for w := range s.waiters[d.Load.JID] {
		give(w, d)
	}
}

func give(w *Waiter, d Delivery) {
	if !w.stream.given[d.Return.Minion] {
		w.stream.given[d.Return.Minion] = true
		w.push(d)
	}
}

// Has reports whether a waiter is streaming a job.
func (s *Streams) Has(jid string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for w := range s.waiters[jid] {
		if w.isOpen() {
			return true
		}
	}
	return false
}

// Lacking removes from a list the minions whose return a streaming waiter has got.
func (s *Streams) Lacking(w *Waiter, minions []string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(minions, func(minion string) bool { return w.stream.given[minion] })
}
