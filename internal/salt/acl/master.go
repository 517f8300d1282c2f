package acl

import (
	"slices"
	"strings"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/link"
)

// Runner reports whether the master would allow the runner call.
func (r *Rights) Runner(call link.Call) bool { return r.onMaster("runner", call) }

// Wheel reports whether the master would allow the wheel call.
func (r *Rights) Wheel(call link.Call) bool { return r.onMaster("wheel", call) }

// RunsSomewhere reports whether the master would allow the call: on at least one minion, if it is a local one.
func (r *Rights) RunsSomewhere(kind api.JobKind, call link.Call) bool {
	if kind == api.KindLocal {
		return !r.Local(call).None()
	}
	return r.onMaster(string(kind), call)
}

// MisleadsMaster reports whether a runner or wheel call, which its true arguments do not allow, could pass the master's
// check all the same. That takes a limit on a keyword named arg or kwarg, as a request holds other things under those names.
func (r *Rights) MisleadsMaster(kind string, call link.Call) bool {
	sent := link.Call{Fun: call.Fun, Arg: call.Arg, Kwarg: call.Keywords()}
	return r.onMaster(kind, sent) && !r.onMaster(kind, call)
}

// eventsRight is the rule that gives the event bus. It names no module.
const eventsRight = "@events"

// wheelModules are Salt's own. A rule such as @jobs does not say which kind of module it names.
var wheelModules = []string{"@config", "@error", "@file_roots", "@key", "@minions", "@pillar_roots"}

// RunsOnMaster reports whether any function of a kind, runner or wheel, is worth offering.
func (r *Rights) RunsOnMaster(kind string) bool {
	return slices.ContainsFunc(r.rules, func(rule rule) bool {
		isWheel := rule.namesKind("wheel") || slices.Contains(wheelModules, rule.word)
		return strings.HasPrefix(rule.word, "@") && rule.word != eventsRight && isWheel == (kind == "wheel")
	})
}

// onMaster follows CkMinions.spec_check.
func (r *Rights) onMaster(kind string, call link.Call) bool {
	module, name, ok := strings.Cut(call.Fun, ".")
	if !ok || strings.Contains(name, ".") {
		return false
	}
	short := call
	short.Fun = name
	for _, rule := range r.rules {
		if rule.word == "" && rule.grants != nil {
			return false // The master raises on an empty word, and reads no further.
		}
		if rule.word == "@"+module && (rule.bare || rule.allows(short)) {
			return true
		}
		if rule.namesKind(kind) && (rule.bare || rule.allows(call)) {
			return true
		}
	}
	return false
}

func (r rule) namesKind(kind string) bool { return r.word == "@"+kind || r.word == "@"+kind+"s" }
