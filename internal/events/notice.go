package events

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/events/bus"
	"github.com/saltgate/saltgate/internal/jobs"
)

// notice is what streams need to filter and send one message of the bus. It is made once, and all streams share it.
type notice struct {
	// head is the event without its costly parts.
	head api.Event
	// minions are those that it concerns, sorted.
	minions      []string
	clearanceFor func(context.Context, *auth.Caller) clearance
	// complete, if not nil, adds the costly parts.
	complete func(*api.Event, clearance)
	// raw gives an event of the bus as Salt sent it. It is nil for a typed event.
	raw func(clearance) *Event

	frames [whole + 1]struct {
		once sync.Once
		text []byte
	}
}

func (s *Service) notice(m *bus.Message) (n *notice) {
	switch typed := m.Typed.(type) {
	case *jobs.Change:
		n = s.jobNotice(typed)
	case plain:
		n = s.plainNotice(typed.Event)
	default:
		switch {
		case m.Gap != "":
			n = s.gapNotice(m)
		case m.Packed != nil:
			n = s.unpack(m.Packed)
		default:
			scrubbed := func() *Event { return scrub(m.Event) }
			audience := func() jobs.Audience { return s.audience(m.Event) }
			n = s.rawNotice(m.Event, scrubbed, audience)
		}
	}
	n.head.ID = s.o.Bus.ID(m)
	n.head.Time = m.At.UTC()
	if n.head.Minion != nil {
		n.minions = []string{*n.head.Minion}
	}
	return n
}

func (s *Service) jobNotice(change *jobs.Change) *notice {
	n := &notice{
		head: change.Head(), minions: change.Minions,
		complete: func(e *api.Event, c clearance) { s.o.Jobs.Complete(e, change, c == whole) },
	}
	n.clearanceFor = s.jobRule(n, sync.OnceValue(change.Audience))
	return n
}

func (s *Service) plainNotice(e api.Event) *notice {
	return &notice{head: e, clearanceFor: func(ctx context.Context, caller *auth.Caller) clearance {
		rights := caller.Rights()
		switch e.Type {
		case api.EventKey:
			return allowIf(rights.ReadsKeys() || rights.ReadsAllEvents())
		case api.EventMinion:
			return allowIf(rights.ReadsAllEvents() || s.holds(ctx, rights.Sees(), *e.Minion))
		case api.EventFileChanged:
			return allowIf(rights.ListsFiles())
		default:
			return allowIf(e.Type == api.EventGap)
		}
	}}
}

func (n *notice) event(c clearance) api.Event {
	e := n.head
	if n.complete != nil {
		n.complete(&e, c)
	}
	return e
}

// frame gives the server-sent event.
func (n *notice) frame(c clearance) []byte {
	f := &n.frames[c]
	f.once.Do(func() {
		if f.text == nil {
			f.text = encode(n.event(c))
		}
	})
	return f.text
}

// encode gives a server-sent event. JSON has no bare line break, so no text can pass for a further field.
func encode(e api.Event) []byte {
	data, err := json.Marshal(e)
	if err != nil { // JSON refuses such things as a year past 9999, which a minion can claim.
		data, _ = json.Marshal(api.Event{ID: e.ID, Type: e.Type, Time: e.Time, JID: e.JID, Minion: e.Minion})
	}
	return slices.Concat([]byte("id: "+e.ID+"\nevent: "+string(e.Type)+"\ndata: "), data, []byte("\n\n"))
}
