package events

import (
	"encoding/json"
	"fmt"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/events/bus"
	"github.com/saltgate/saltgate/internal/jobs"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/value"
)

// relayed is a message as the leader hands it to all replicas: with secrets cut, and with all that only the leader knows.
// Who may hear it is left to each replica.
type relayed struct {
	// Tag and Data, in msgpack, are those of a raw event.
	Tag  string
	Data []byte
	// Head is a typed event without its costly parts, in JSON.
	Head     []byte
	Audience jobs.Audience
	// Minions, Whole and Masked belong to a job's typed event.
	// The last two are frames, and Masked is empty if they are alike.
	Minions       []string
	Whole, Masked []byte
}

// Pack is the leader's bus.Packer.
func (s *Service) Pack(m *bus.Message, id string) (packed []byte, key bus.Key) {
	var p relayed
	switch typed := m.Typed.(type) {
	case *jobs.Change:
		p, key = s.packChange(typed, m, id)
	case plain:
		p.Head, _ = json.Marshal(typed.Event) // It holds only text.
		if typed.origin != "" {
			key = bus.NewKey(string(typed.origin), string(p.Head))
		}
	default:
		p = relayed{Tag: m.Tag, Data: value.Pack(scrub(m.Event).Data), Audience: s.audience(m.Event)}
		key = bus.KeyOf(m.Event)
	}
	packed, _ = msgpack.Marshal(p) // Its fields always encode.
	return packed, key
}

func (s *Service) packChange(change *jobs.Change, m *bus.Message, id string) (relayed, bus.Key) {
	n := s.jobNotice(change)
	n.head.ID = id
	n.head.Time = m.At.UTC()
	e := n.event(whole)
	p := relayed{Audience: change.Audience(), Minions: change.Minions, Whole: encode(e)}
	p.Head, _ = json.Marshal(n.head) // It holds only text, and a time of ours.
	if frame := n.frame(masked); string(frame) != string(p.Whole) {
		p.Masked = frame
	}
	// The key includes the status, because a return is announced again once it has been read whole, and a return or
	// a job's end is announced again when its status changes.
	var status string
	if e.Return != nil {
		status = fmt.Sprint(e.Return.Minion, " ", e.Return.Status, " ", e.Return.Truncated)
	} else if e.Type == api.EventJobEnded {
		status = string(e.Job.Status)
	}
	return p, bus.NewKey(string(e.Type), *e.JID, status)
}

// unpack gives a gap for a message that it cannot read.
func (s *Service) unpack(packed []byte) *notice {
	var p relayed
	var head api.Event
	err := msgpack.Unmarshal(packed, &p)
	if err == nil && p.Head == nil {
		var data any
		data, err = value.Unpack(p.Data)
		if err == nil {
			fields, _ := data.(*value.Map)
			e := link.Event{Tag: p.Tag, Data: fields}
			return s.rawNotice(e, func() *Event { return &Event{Event: e} }, func() jobs.Audience { return p.Audience })
		}
	}
	if err != nil || json.Unmarshal(p.Head, &head) != nil {
		return s.plainNotice(api.Event{Type: api.EventGap, Gap: api.GapFailover})
	}
	if p.Whole == nil {
		return s.plainNotice(head)
	}
	n := &notice{head: head, minions: p.Minions}
	n.clearanceFor = s.jobRule(n, func() jobs.Audience { return p.Audience })
	if p.Masked == nil {
		p.Masked = p.Whole
	}
	n.frames[whole].text = p.Whole
	n.frames[ownLookup].text = p.Masked
	n.frames[masked].text = p.Masked
	return n
}
