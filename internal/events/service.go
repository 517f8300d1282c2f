// Package events decides who hears which event, for both dialects, and gives /api/v1 its typed events.
// What streams need of an event is worked out once, by the first that asks, and shared.
package events

import (
	"context"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/events/bus"
	"github.com/saltgate/saltgate/internal/jobs"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/target"
)

// Jobs is what streams need of the jobs service.
type Jobs interface {
	Audience(ctx context.Context, jid string) jobs.Audience
	Complete(e *api.Event, change *jobs.Change, whole bool)
}

// Options are the parts of a Service. All are required.
type Options struct {
	Bus  *bus.Bus
	Jobs Jobs
	// Fleet gives the minions with accepted keys.
	Fleet func(context.Context) (target.Fleet, error)
	// WatchFiles returns once changes to files are being reported.
	WatchFiles func(context.Context)
}

// Service opens streams. It must be a listener of the bus. It is safe for concurrent use.
type Service struct {
	o       Options
	notices *bus.View[*notice]
}

// New makes a service.
func New(o Options) *Service {
	s := &Service{o: o}
	s.notices = bus.NewView(s.notice)
	return s
}

// plain is a typed event that looks the same to all who may hear it.
type plain struct {
	api.Event
	// origin is the key of the bus's event that it was made from, if any.
	origin bus.Key
}

// JobChanged adds a job's typed event to the streams.
func (s *Service) JobChanged(change *jobs.Change) { s.o.Bus.Publish(change, change.Size()) }

// JobsMissed tells the streams that typed events of jobs were left out.
func (s *Service) JobsMissed() {
	s.o.Bus.Publish(plain{Event: api.Event{Type: api.EventGap, Gap: api.GapOverload}}, 0)
}

// FileChanged adds a file's typed event to the streams.
func (s *Service) FileChanged(change api.FileChange) {
	s.o.Bus.Publish(plain{Event: api.Event{Type: api.EventFileChanged, File: &change}}, len(change.Path))
}

// Event adds the typed events of keys and minions to the streams.
func (s *Service) Event(e link.Event) {
	for _, typed := range normalize.MinionEvents(e.Tag, e.Data) {
		s.o.Bus.Publish(plain{typed, bus.KeyOf(e)}, len(*typed.Minion))
	}
}

// Connected does nothing.
func (*Service) Connected() {}

// Disconnected does nothing: the bus marks the gap.
func (*Service) Disconnected(error) {}
