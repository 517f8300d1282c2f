package sim

import (
	"slices"
	"strings"

	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/saltarg"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

// publication is a job on its way to the minions.
type publication struct {
	load  *value.Map
	clock clock
	// fleet holds the minions with accepted keys and the resources, and expected those that the master predicts.
	fleet    target.Fleet
	matcher  *target.Matcher
	expected target.Prediction
}

func (m *Master) prepare(c clock, load *value.Map) *publication {
	spec := target.Spec{Tgt: load.Get("tgt"), Type: load.Text("tgt_type"), Delimiter: load.Map("kwargs").Text("delimiter")}
	p := &publication{load: load, clock: c, matcher: target.Compile(spec, target.Settings{})}
	p.fleet, p.expected = m.predict(spec, m.candidates(c, spec))
	return p
}

// candidates gives the accepted minions that a target has to be tried on. For a job in the past that names
// its minions they are only those, so that a long history costs no more on a large fleet.
func (m *Master) candidates(c clock, spec target.Spec) []string {
	accepted, named := m.acceptedIDs(), value.Strings(spec.Tgt)
	if id, _ := spec.Tgt.(string); spec.Type == target.Glob && !strings.ContainsAny(id, "*?[") {
		named = []string{id}
	} else if spec.Type != target.List {
		named = nil
	}
	if !c.isPast() || named == nil {
		return accepted
	}
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(named))), func(id string) bool {
		_, found := slices.BinarySearch(accepted, id)
		return !found
	})
}

// predict is the master working out who will answer. A malformed target gives nobody.
func (m *Master) predict(spec target.Spec, ids []string) (fleet target.Fleet, expected target.Prediction) {
	conf := m.conf.Load()
	fleet = target.Fleet{
		Minions: make([]target.Minion, 0, len(ids)), Resources: m.resources(),
		NoDataCache: !value.Truthy(conf.Opts.Get("minion_data_cache")),
	}
	for _, id := range ids {
		if n := m.minions[id]; n != nil {
			fleet.Minions = append(fleet.Minions, n.facts().target())
		} else {
			fleet.Minions = append(fleet.Minions, target.Minion{ID: id})
		}
	}
	expected, _ = target.Compile(spec, conf.Targeting()).Predict(fleet)
	return fleet, expected
}

func (m *Master) publishRequest(load *value.Map) any {
	if !hasFields(load, "user", "fun", "arg", "tgt", "tgt_type", "ret") {
		return missingField
	}
	p := m.prepare(clock{}, load)
	who, _ := m.identify(load, load.Map("kwargs"))
	switch {
	case who == nil:
		return m.refusePublish(load, refusal("AuthenticationError", "Authentication error occurred."))
	case !p.allowed(who):
		return m.refusePublish(load, refusal("AuthorizationError", "Authorization error occurred."))
	case len(p.expected.Minions) == 0:
		return value.NewMap("enc", "clear", "load", value.NewMap("jid", nil, "minions", []any{},
			"error", "Master could not resolve minions for target "+value.Str(load.Get("tgt"))))
	}
	load.Set("user", who.name)
	m.publish(p, func(*value.Map) {})
	return value.NewMap("enc", "clear", "load", merged(load.Only("jid"), p.audience()))
}

// refusePublish has Salt's leak: a load with a jid key goes on the bus whole, token included.
func (m *Master) refusePublish(load, refused *value.Map) any {
	if load.Has("jid") {
		m.Fire(strings.ReplaceAll("salt/job/"+load.Text("jid")+"/error", "//", "/"), merged(load, refused))
	}
	return refused
}

// allowed checks the caller's rights on every expected minion. As in Salt, a list of functions
// passes if any one of them does.
func (p *publication) allowed(who *caller) bool {
	if who.rights == nil {
		return true
	}
	funs, args := []any{p.load.Get("fun")}, []any{p.load.Get("arg")}
	if several := p.load.List("fun"); several != nil {
		funs, args = several, p.load.List("arg")
	}
	for i, fun := range funs {
		call := link.Call{Fun: value.Str(fun)}
		if i < len(args) {
			call.Arg, _ = args[i].([]any)
		}
		if last := len(call.Arg) - 1; last >= 0 && saltarg.Marked(call.Arg[last]) != nil {
			call.Arg, call.Kwarg = call.Arg[:last], saltarg.Marked(call.Arg[last])
		}
		if fun == "saltutil.find_job" || who.rights.Local(call).Covers(p.fleet, p.expected.Minions) {
			return true
		}
	}
	return false
}

func (p *publication) audience() *value.Map {
	return value.NewMap("minions", value.FromStrings(p.expected.Minions), "missing", append([]any{}, p.expected.Missing...))
}

// publish announces and stores a job, and hands it to each minion that finds itself targeted.
// It gives the number of returns to wait for. answered gets each, or nil in the place of one that is not sent.
func (m *Master) publish(p *publication, answered func(ret *value.Map)) (working int) {
	load := p.load
	if load.Text("jid") == "" {
		load.Set("jid", m.newJID(&p.clock))
	}
	jid := load.Text("jid")
	m.fire(&p.clock, "salt/job/"+jid+"/new", merged(load.Only("jid", "tgt_type", "tgt", "user", "fun", "arg"), p.audience()))
	m.saveLoad(&p.clock, jid, load, p.expected.Minions)
	job := merged(load.Only("fun", "arg", "tgt", "jid", "ret", "tgt_type"),
		load.Map("kwargs").Only("metadata", "start_event"), load.Only("user"))
	m.fire(&p.clock, "salt/job/"+jid+"/publish", job.Clone())
	managed, reached := p.fleet.ResourcesByMinion(), p.reachedResources()
	for _, minion := range p.fleet.Minions {
		if n := m.minions[minion.ID]; n != nil {
			match, _ := p.matcher.Accepts(minion, managed[minion.ID]...)
			working += m.take(p.clock, n, job, share{itself: match == target.Yes, resources: reached[n.ID]}, answered)
		}
	}
	return working
}

// reachedResources gives the resources that the job is for, by their minion. The master must expect them too.
func (p *publication) reachedResources() map[string][]target.Resource {
	matches, _ := p.matcher.Reaches(p.fleet)
	reached := map[string][]target.Resource{}
	for _, m := range matches {
		if m.Match == target.Yes && slices.Contains(p.expected.Minions, m.ID) {
			reached[m.Minion] = append(reached[m.Minion], m.Resource)
		}
	}
	return reached
}
