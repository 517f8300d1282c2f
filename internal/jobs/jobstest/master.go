package jobstest

import (
	"context"
	"slices"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// master is the rig's link. It can only publish.
type master struct {
	link.Link
	rig *Rig
}

func (m master) Publish(_ context.Context, as link.Identity, p link.Publication) (link.Ack, error) {
	r := m.rig
	if !as.IsSelf() {
		return r.OnPublish(p)
	}
	var denied bool
	r.With(func() {
		r.probes = append(r.probes, p)
		denied = p.Fun == r.Denied
	})
	if denied {
		return link.Ack{}, api.MasterError.Errorf("denied")
	}
	return link.Ack{JID: r.NewJID(), Minions: value.Strings(p.Tgt)}, nil
}

// ProbesSoFar gives what the service has published under its own identity.
func (r *Rig) ProbesSoFar() (probes []link.Publication) {
	r.With(func() { probes = slices.Clone(r.probes) })
	return probes
}

// NewJID gives a jid of the present time, and never the same twice.
func (r *Rig) NewJID() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lastJID = r.lastJID.Add(time.Microsecond)
	if now := time.Now(); now.After(r.lastJID) {
		r.lastJID = now
	}
	return normalize.JIDAt(r.lastJID)
}

// Fire puts an event with these keys and values on the bus.
func (r *Rig) Fire(tag string, pairs ...any) {
	r.Listener().Event(link.Event{Tag: tag, Data: value.NewMap(pairs...)})
}

// Announce tells of a test.ping by the user ann.
func (r *Rig) Announce(jid string, minions ...string) {
	r.Fire("salt/job/"+jid+"/new",
		"fun", "test.ping", "arg", []any{}, "tgt", "*", "tgt_type", "glob", "user", "ann",
		"minions", value.FromStrings(minions))
}

// Answer fires a minion's return of a test.ping. more has keys and values to add or replace.
func (r *Rig) Answer(jid, minion string, result any, more ...any) {
	data := value.NewMap("id", minion, "fun", "test.ping", "return", result, "retcode", int64(0))
	for key, v := range value.NewMap(more...).All() {
		data.Set(key, v)
	}
	r.Listener().Event(link.Event{Tag: "salt/job/" + jid + "/ret/" + minion, Data: data})
}
