package netapi

import (
	"context"
	"strings"
	"sync"

	"github.com/saltgate/saltgate/internal/auth"
	"github.com/saltgate/saltgate/internal/events"
	"github.com/saltgate/saltgate/internal/master"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// Event is an event without its secrets. Streams share it, and none may change it.
type Event struct {
	master.Event
	encode  sync.Once
	encoded []byte
}

// Encoded gives encode(e), which it works out once for all streams.
func (e *Event) Encoded(encode func(*Event) []byte) []byte {
	e.encode.Do(func() { e.encoded = encode(e) })
	return e.encoded
}

// sighting is what all streams need to know of an event. Each part is worked out when the first needs it.
type sighting struct {
	ofJob bool
	// owner is empty when the job is not known, and for an event that is not a job's.
	owner func() string
	// masked also lacks inline pillar.
	scrubbed, masked func() *Event
}

func (c *Client) sight(e master.Event) *sighting {
	jid := jobOf(e)
	s := &sighting{ofJob: jid != ""}
	s.owner = sync.OnceValue(func() (user string) {
		if s.ofJob {
			user, _ = c.o.Jobs.Owner(context.Background(), jid)
		}
		return user
	})
	s.scrubbed = sync.OnceValue(func() *Event {
		return &Event{Event: master.Event{Tag: e.Tag, Data: normalize.ScrubEvent(e.Tag, e.Data)}}
	})
	s.masked = sync.OnceValue(func() *Event {
		masked, changed := normalize.MaskPillar(s.scrubbed().Data)
		if data, ok := masked.(*value.Map); ok && changed {
			return &Event{Event: master.Event{Tag: e.Tag, Data: data}}
		}
		return s.scrubbed()
	})
	return s
}

// jobOf gives the jid of the job that an event's tag belongs to, or "".
func jobOf(e master.Event) string {
	jid := e.Tag
	for _, prefix := range []string{"salt/job/", "salt/run/", "salt/wheel/"} {
		if rest, ok := strings.CutPrefix(e.Tag, prefix); ok {
			jid, _, _ = strings.Cut(rest, "/")
		}
	}
	if !normalize.ValidJID(jid) {
		return ""
	}
	return jid
}

// shownTo gives the event as a caller may see it, or nil.
func (s *sighting) shownTo(caller *auth.Caller) *Event {
	rights := caller.Rights()
	switch {
	case rights.Full(), s.owner() == caller.Name && caller.Name != "":
		return s.scrubbed()
	case s.ofJob && rights.ReadsAllJobs(), !s.ofJob && rights.ReadsAllEvents():
		return s.masked()
	}
	return nil
}

// Stream is the bus as one caller may see it, by the rights that they have when each event comes.
type Stream struct {
	*events.Subscription
	caller *auth.Caller
	seen   *events.View[*sighting]
}

// Watch starts a stream at the next event. The caller must Close it.
func (c *Client) Watch(caller *auth.Caller) *Stream {
	return &Stream{c.o.Hub.Subscribe(), caller, c.seen}
}

// Next waits for one or more events. After an error nothing more comes.
func (s *Stream) Next(ctx context.Context) ([]*Event, error) {
	var shown []*Event
	for len(shown) == 0 {
		messages, err := s.Subscription.Next(ctx)
		if err != nil {
			return nil, err
		}
		for _, m := range messages {
			if m.Gap { // salt-api's clients have no way to hear of one.
				continue
			}
			if e := s.seen.Of(m).shownTo(s.caller); e != nil {
				shown = append(shown, e)
			}
		}
	}
	return shown, nil
}
