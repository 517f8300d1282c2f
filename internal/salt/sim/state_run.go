package sim

import (
	"fmt"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/normalize/value"
)

// stateOutcome is what one state did. In a dry run, result is nil where it would change something.
type stateOutcome struct {
	result  any
	comment string
	changes *value.Map
	// jid is the job that a step of an orchestration started.
	jid string
}

// stateRun runs states in order, each after its requisites.
type stateRun struct {
	chunks []*chunk
	clock  *clock
	// apply runs one state. triggered says that a state that it watches has changed.
	apply func(c *chunk, triggered bool) stateOutcome

	outcomes map[*chunk]*stateOutcome
	results  *value.Map
	failed   bool
}

// run gives the results by tag, and Salt's return code: 2 if a state failed.
func (r *stateRun) run() (*value.Map, int64) {
	r.outcomes, r.results = map[*chunk]*stateOutcome{}, value.NewMap()
	for _, c := range r.chunks {
		r.visit(c)
	}
	if r.failed {
		return r.results, 2
	}
	return r.results, 0
}

func (r *stateRun) visit(c *chunk) *stateOutcome {
	if outcome, ok := r.outcomes[c]; ok {
		return outcome
	}
	r.outcomes[c] = &stateOutcome{result: false} // What a circle of requisites finds.
	outcome, triggered := r.requisites(c)
	started := r.clock.now()
	ran := outcome == nil
	if ran {
		outcome = new(r.apply(c, triggered))
	}
	r.outcomes[c] = outcome
	r.failed = r.failed || outcome.result == false
	result := value.NewMap("name", c.name(), "changes", outcome.changes.Clone(), "result", outcome.result,
		"comment", outcome.comment,
		"__sls__", nil, "__run_num__", int64(r.results.Len()), "start_time", started.Format("15:04:05.000000"),
		"duration", float64(r.clock.now().Sub(started).Microseconds())/1000, "__id__", c.id)
	if c.sls != "" {
		result.Set("__sls__", c.sls)
	}
	if !ran {
		result.Set("__state_ran__", false)
	}
	if outcome.jid != "" {
		result.Set("__jid__", outcome.jid)
	}
	r.results.Set(c.tag(), result)
	return outcome
}

// requisites runs what a state depends on. It gives an outcome if the state must not run.
func (r *stateRun) requisites(c *chunk) (skipped *stateOutcome, triggered bool) {
	var failed []string
	changed := map[string]bool{}
	for _, kind := range []string{"require", "watch", "onchanges"} {
		for _, reference := range c.args.List(kind) {
			found := r.find(reference)
			if found == nil {
				comment := fmt.Sprintf("The following requisites were not found:\n    %s:\n        %s\n",
					kind, value.Str(reference))
				return &stateOutcome{result: false, comment: comment}, false
			}
			for _, other := range found {
				outcome := r.visit(other)
				if outcome.result == false {
					failed = append(failed, other.sls+"."+other.id)
				}
				changed[kind] = changed[kind] || outcome.changes.Len() > 0
			}
		}
	}
	switch {
	case failed != nil:
		return &stateOutcome{
			result: false, comment: "One or more requisite failed: " + strings.Join(slices.Compact(failed), ", "),
		}, false
	case c.args.Has("onchanges") && !changed["onchanges"]:
		return &stateOutcome{result: true, comment: "State was not run because none of the onchanges reqs changed"}, false
	}
	return nil, changed["watch"]
}

// find resolves a requisite: an id, or a map from a module or "sls" to an id or a name.
func (r *stateRun) find(reference any) []*chunk {
	named, ok := reference.(*value.Map)
	if !ok {
		named = value.NewMap("id", reference)
	}
	var found []*chunk
	for _, c := range r.chunks {
		byModule := named.Text(c.module)
		if named.Text("id") == c.id || named.Get("sls") == c.sls || byModule == c.id || byModule == c.name() {
			found = append(found, c)
		}
	}
	return found
}

func unknownState(c *chunk) stateOutcome {
	name := c.module + "." + c.fun
	return stateOutcome{
		result:  false,
		comment: fmt.Sprintf("State '%s' was not found in SLS '%s'\nReason: '%s' is not available.\n", name, c.sls, name),
	}
}
