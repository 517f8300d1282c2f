package events

import (
	"context"
	"slices"
	"sync"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/events/bus"
	"github.com/saltgate/saltgate/internal/jobs"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// Event is an event of the bus without its secrets. Streams share it, and none may change it.
type Event struct {
	link.Event
	encode  sync.Once
	encoded []byte
}

// Encoded gives encode(e), which it works out once for all streams.
func (e *Event) Encoded(encode func(*Event) []byte) []byte {
	e.encode.Do(func() { e.encoded = encode(e) })
	return e.encoded
}

func scrub(e link.Event) *Event { return derive(e, normalize.ScrubEvent(e.Tag, e.Data)) }

// audience is that of the job that an event belongs to, if any.
func (s *Service) audience(e link.Event) (a jobs.Audience) {
	if jid := normalize.EventJID(e.Tag); jid != "" {
		a = s.o.Jobs.Audience(context.Background(), jid)
	}
	return a
}

// rawNotice calls each function at most once, and only if a stream needs it.
func (s *Service) rawNotice(e link.Event, scrubbed func() *Event, job func() jobs.Audience) *notice {
	jid, ofJob := normalize.EventJob(e.Tag)
	scrubbed = sync.OnceValue(scrubbed)
	job = sync.OnceValue(job)
	showsJobs := sync.OnceValue(func() bool { return mayShowJobs(e.Tag, scrubbed().Data) })
	n := &notice{
		head:    api.Event{Type: api.EventRaw, Tag: &e.Tag, JID: api.Known(jid), Minion: api.Known(e.Data.Text("id"))},
		minions: slices.Sorted(slices.Values(value.Strings(e.Data.Get("minions")))),
	}
	jobRule := s.jobRule(n, job)
	n.clearanceFor = func(ctx context.Context, caller *auth.Caller) clearance {
		rights := caller.Rights()
		switch {
		case ofJob:
			return jobRule(ctx, caller)
		case rights.Full():
			return whole
		case rights.HearsBus(), rights.ReadsAllEvents() && (rights.ReadsAllJobs() || !showsJobs()):
			return masked
		}
		return hidden
	}
	forms := map[clearance]func() *Event{
		masked:    sync.OnceValue(func() *Event { return maskedForm(scrubbed(), job) }),
		ownLookup: sync.OnceValue(func() *Event { return ownLookupForm(scrubbed()) }),
		whole:     sync.OnceValue(func() *Event { return wholeForm(scrubbed(), job) }),
	}
	n.raw = func(c clearance) *Event { return forms[c]() }
	n.complete = func(e *api.Event, c clearance) { e.Data = value.JSON(n.raw(c).Data) }
	return n
}

// maskedForm also masks a result that only the index knows to be private.
func maskedForm(e *Event, job func() jobs.Audience) *Event {
	data := value.AsMap(normalize.MaskForOthers(e.Data))
	if data.Has("return") && (job().Internal || job().Secrecy != normalize.NotSecret) {
		data = withMask(data, "return")
	}
	return derive(e.Event, data)
}

func ownLookupForm(e *Event) *Event {
	data := value.AsMap(normalize.MaskForOthers(e.Data))
	if data.Has("return") {
		data = data.Clone()
		data.Set("return", normalize.MaskForOthers(e.Data.Get("return")))
	}
	return derive(e.Event, data)
}

// wholeForm scrubs the secrets that saltgate has read for itself, as no user asked for those.
func wholeForm(e *Event, job func() jobs.Audience) *Event {
	if !normalize.KeepsSecrets(e.Data) || !job().Internal {
		return e
	}
	return derive(e.Event, value.AsMap(normalize.ScrubHistory(e.Data)))
}

// gapNotice also gives the gap the form of an event of the bus, as salt-api's clients know no other.
func (s *Service) gapNotice(m *bus.Message) *notice {
	n := s.plainNotice(api.Event{Type: api.EventGap, Gap: m.Gap})
	data := value.NewMap("cause", string(m.Gap), "_stamp", m.At.UTC().Format(value.StampLayout))
	e := &Event{Event: link.Event{Tag: "saltgate/gap", Data: data}}
	n.raw = func(clearance) *Event { return e }
	return n
}

// derive gives the event with its data replaced by clean. A webhook's body repeats its post as text, so the body is
// masked if cleaning has changed the post.
func derive(e link.Event, clean *value.Map) *Event {
	if clean.Has("body") && !value.Equal(clean.Get("post"), e.Data.Get("post")) {
		clean = withMask(clean, "body")
	}
	return &Event{Event: link.Event{Tag: e.Tag, Data: clean}}
}

func withMask(data *value.Map, field string) *value.Map {
	data = data.Clone()
	data.Set(field, normalize.Mask)
	return data
}

// Raw is the bus as one caller may see it, by the rights that they have when each event comes.
type Raw struct {
	*bus.Subscription
	caller  *auth.Caller
	notices *bus.View[*notice]
}

// Raw starts a stream of Salt's own events at the next one. The caller must Close it.
func (s *Service) Raw(caller *auth.Caller) *Raw {
	subscription, _ := s.o.Bus.Resume("")
	return &Raw{Subscription: subscription, caller: caller, notices: s.notices}
}

// Next waits for one or more events. After an error nothing more comes.
func (r *Raw) Next(ctx context.Context) (shown []*Event, err error) {
	for len(shown) == 0 {
		messages, err := r.Subscription.Next(ctx)
		if err != nil {
			return nil, err
		}
		for _, m := range messages {
			if m.Typed != nil { // Its notice is not worth making.
				continue
			}
			n := r.notices.Of(m)
			if n.raw == nil {
				continue
			}
			if c := n.clearanceFor(ctx, r.caller); c != hidden {
				shown = append(shown, n.raw(c))
			}
		}
	}
	return shown, nil
}
