package audit

import (
	"context"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// Watch gives a link that records whatever is sent for a caller. Every write of both dialects passes through it.
func (t *Trail) Watch(master link.Link) link.Link {
	if relay, ok := master.(link.Relay); ok {
		return watchedRelay{watchedLink{master, t}, relay}
	}
	return watchedLink{master, t}
}

type watchedLink struct {
	link.Link
	trail *Trail
}

func (l watchedLink) Publish(ctx context.Context, as link.Identity, p link.Publication) (ack link.Ack, err error) {
	fields := value.NewMap("fun", p.Fun, "arg", p.Arg, "tgt", p.Tgt, "tgt_type", p.TgtType)
	err = l.send(ctx, as, "", fields, func(e *Entry) {
		ack, e.Err = l.Link.Publish(ctx, as, p)
		e.JID, e.Minions = ack.JID, ack.Minions
	})
	return ack, err
}

func (l watchedLink) Runner(ctx context.Context, as link.Identity, call link.Call) (jid string, err error) {
	err = l.send(ctx, as, "runner.", loadOf(call), func(e *Entry) {
		jid, e.Err = l.Link.Runner(ctx, as, call)
		e.JID = jid
	})
	return jid, err
}

func (l watchedLink) Wheel(ctx context.Context, as link.Identity, call link.Call) (result link.WheelResult, err error) {
	err = l.send(ctx, as, "wheel.", loadOf(call), func(e *Entry) {
		result, e.Err = l.Link.Wheel(ctx, as, call)
		e.JID, e.Minions = result.JID, keysOf(call, result)
	})
	return result, err
}

func (l watchedLink) Fire(ctx context.Context, tag string, data *value.Map) error {
	return l.trail.recordAround(ctx, Entry{Action: api.AuditWebhook, Subject: tag}, func(e *Entry) {
		e.Err = l.Link.Fire(ctx, tag, data)
	})
}

type watchedRelay struct {
	watchedLink
	relay link.Relay
}

func (l watchedRelay) Lowstate(ctx context.Context, as link.Identity, low *value.Map) (result any, err error) {
	err = l.send(ctx, as, low.Text("client")+".", low, func(e *Entry) { result, e.Err = l.relay.Lowstate(ctx, as, low) })
	return result, err
}

func loadOf(call link.Call) *value.Map {
	arg := slices.Clone(call.Arg)
	if call.Kwarg.Len() > 0 {
		arg = append(arg, call.Kwarg)
	}
	return value.NewMap("fun", call.Fun, "arg", arg)
}

// send calls act for the job with these fields, unless the identity is refused or the job cannot be recorded.
func (l watchedLink) send(ctx context.Context, as link.Identity, prefix string, fields *value.Map, act func(*Entry)) error {
	e := Entry{Action: api.AuditJob, User: as.User, Err: as.Refusal}
	if as.IsSelf() {
		if e.Err == nil {
			act(&e)
		}
		return e.Err
	}
	load := normalize.ParseLoad("", fields)
	e.Subject = prefix + strings.Join(load.Fun, ",")
	e.Arg, _ = normalize.MaskPillar(load.Arg)
	if tgt := load.Job().Tgt; tgt != nil {
		e.Tgt, e.TgtType = *tgt, load.TgtType
	}
	if e.Err != nil {
		l.trail.Record(ctx, e)
		return e.Err
	}
	return l.trail.recordAround(ctx, e, act)
}

// keysOf names the keys that a wheel call changed or was asked to. Both its result and its match list them by state.
func keysOf(call link.Call, result link.WheelResult) (ids []string) {
	isCalled := func(prefix string) bool { return strings.HasPrefix(call.Fun, prefix) }
	if !isCalled("key.accept") && !isCalled("key.reject") && !isCalled("key.delete") {
		return nil
	}
	byState := call.Kwarg.Map("match")
	if byState == nil {
		byState, _ = result.Return.(*value.Map)
	}
	for _, listed := range byState.All() {
		ids = append(ids, value.Strings(listed)...)
	}
	return ids
}
