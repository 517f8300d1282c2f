package audit

import (
	"context"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/master"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// Watch gives a link that records whatever is sent for a caller. Every write of both dialects passes through it.
func (t *Trail) Watch(link master.Link) master.Link {
	if relay, ok := link.(master.Relay); ok {
		return watchedRelay{watchedLink{link, t}, relay}
	}
	return watchedLink{link, t}
}

type watchedLink struct {
	master.Link
	trail *Trail
}

func (l watchedLink) Publish(ctx context.Context, as master.Identity, p master.Publication) (ack master.Ack, err error) {
	if err = as.Refusal; err == nil {
		ack, err = l.Link.Publish(ctx, as, p)
	}
	l.record(ctx, as, "", value.NewMap("fun", p.Fun, "arg", p.Arg, "tgt", p.Tgt, "tgt_type", p.TgtType), Entry{JID: ack.JID, Minions: ack.Minions, Err: err})
	return ack, err
}

func (l watchedLink) Runner(ctx context.Context, as master.Identity, call master.Call) (jid string, err error) {
	if err = as.Refusal; err == nil {
		jid, err = l.Link.Runner(ctx, as, call)
	}
	l.record(ctx, as, "runner.", loadOf(call), Entry{JID: jid, Err: err})
	return jid, err
}

func (l watchedLink) Wheel(ctx context.Context, as master.Identity, call master.Call) (result master.WheelResult, err error) {
	if err = as.Refusal; err == nil {
		result, err = l.Link.Wheel(ctx, as, call)
	}
	l.record(ctx, as, "wheel.", loadOf(call), Entry{JID: result.JID, Minions: keysOf(call, result), Err: err})
	return result, err
}

func (l watchedLink) Fire(ctx context.Context, tag string, data *value.Map) error {
	err := l.Link.Fire(ctx, tag, data)
	l.trail.Record(ctx, Entry{Action: api.AuditWebhook, Subject: tag, Err: err})
	return err
}

type watchedRelay struct {
	watchedLink
	relay master.Relay
}

func (l watchedRelay) Lowstate(ctx context.Context, as master.Identity, low *value.Map) (result any, err error) {
	if err = as.Refusal; err == nil {
		result, err = l.relay.Lowstate(ctx, as, low)
	}
	l.record(ctx, as, low.Text("client")+".", low, Entry{Err: err})
	return result, err
}

func loadOf(call master.Call) *value.Map {
	arg := slices.Clone(call.Arg)
	if call.Kwarg.Len() > 0 {
		arg = append(arg, call.Kwarg)
	}
	return value.NewMap("fun", call.Fun, "arg", arg)
}

func (l watchedLink) record(ctx context.Context, as master.Identity, prefix string, fields *value.Map, e Entry) {
	if as.IsSelf() {
		return
	}
	load := normalize.ParseLoad(e.JID, fields)
	e.Action, e.User, e.Subject = api.AuditJob, as.User, prefix+strings.Join(load.Fun, ",")
	e.Arg, _ = normalize.MaskPillar(load.Arg)
	if tgt := load.Job().Tgt; tgt != nil {
		e.Tgt, e.TgtType = *tgt, load.TgtType
	}
	l.trail.Record(ctx, e)
}

// keysOf names the keys that a wheel call changed or was asked to. Both its result and its match list them by state.
func keysOf(call master.Call, result master.WheelResult) (ids []string) {
	if !slices.ContainsFunc([]string{"key.accept", "key.reject", "key.delete"}, func(name string) bool { return strings.HasPrefix(call.Fun, name) }) {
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
