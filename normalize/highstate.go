package normalize

import (
	"slices"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/value"
)

// Compliance says how a minion stood after a highstate.
type Compliance string

// The outcomes of a highstate.
const (
	Compliant    Compliance = "compliant" // Every state holds, whether or not the run had to change something.
	Drifted      Compliance = "drifted"   // A state would change something, and has not.
	NonCompliant Compliance = "failed"    // A state failed, or the states did not compile.
)

// highstateFunctions are the functions that can run a highstate.
var highstateFunctions = []string{"state.apply", "state.highstate", "state.test"}

// alteringKeywords are those with which state.highstate runs something else than the minion's own states on its own
// pillar, if their value is true. Its others leave that alone: test, queue, concurrent, state_events, terse,
// cache_name, pillar_enc and orchestration_jid. It ignores any that it does not know.
var alteringKeywords = []string{
	"exclude", "whitelist", // These leave states out.
	"pillar", // This changes what the states are rendered from.
	"force",  // This goes on with a pillar that did not render.
	"cache",  // This runs the states as an earlier run compiled them.
	"mock",   // This runs none, and calls them all successes.
}

// Highstate is what a return says of its minion's compliance.
type Highstate struct {
	// Compliance is empty unless the return is that of a whole, unaltered highstate.
	Compliance Compliance
	DryRun     bool
	// Saltenv is set if the job gave one, and is empty for None. The run is then whole only on a master that has no
	// other environment.
	Saltenv *string
}

// RunsHighstate reports whether any function of the job is a whole, unaltered highstate.
func (l Load) RunsHighstate() bool {
	named := slices.ContainsFunc(l.Fun, func(fun string) bool { return slices.Contains(highstateFunctions, fun) })
	return named && slices.ContainsFunc(calls(l, Return{}), func(c call) bool { return c.load.isHighstate() })
}

// isHighstate reports whether a call applies all that the top file gives the minion, as it gives it.
// Without the arguments that cannot be known.
func (l Load) isHighstate() bool {
	if l.Kind != api.KindLocal || l.Arg == nil || !slices.Contains(highstateFunctions, l.function()) {
		return false
	}
	// The positional parameters of state.highstate are test, queue and state_events.
	mods, _ := l.received("mods", 0)
	if l.function() != "state.highstate" && value.Truthy(mods) {
		return false
	}
	for _, name := range []string{"localconfig", "pillarenv"} { // Even None replaces the minion's own setting.
		_, given := l.received(name, -1)
		if given {
			return false
		}
	}
	return !slices.ContainsFunc(alteringKeywords, func(name string) bool {
		v, _ := l.received(name, -1)
		return value.Truthy(v)
	})
}

// highstate describes a call of which isHighstate is true.
func (c call) highstate(status api.ReturnStatus, failure *api.ReturnError, run stateRun) Highstate {
	// A minion that has "test: True" in its configuration or pillar makes a dry run of any job. But so may one state
	// of a true run have it, and a failure that passed for a dry run would be cleared by the next.
	onlyPredicts := run.has(api.StateWouldChange) && !run.has(api.StateChanged) && status != api.ReturnFailed
	h := Highstate{Compliance: c.compliance(status, failure, run), DryRun: c.load.Test() || onlyPredicts}
	name, given := c.load.received("saltenv", -1)
	if given {
		h.Saltenv = new(joinLines(name))
	}
	return h
}

func (c call) compliance(status api.ReturnStatus, failure *api.ReturnError, run stateRun) Compliance {
	results, isMap := c.value.(*value.Map)
	switch {
	case failure != nil && (failure.Kind == api.ErrorBusy || failure.Kind == api.ErrorInvalidArguments):
		return ""
	case isMap && results.Len() == 0:
		// A terse run leaves out the states that held. If that is all of them, Salt gives it the retcode of a failure.
		return ""
	case status == api.ReturnFailed:
		return NonCompliant
	case run.has(api.StateWouldChange):
		return Drifted
	case run.whole():
		return Compliant
	default:
		return ""
	}
}
