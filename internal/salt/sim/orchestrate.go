package sim

import (
	"fmt"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/normalize/saltarg"
	"github.com/saltgate/saltgate/normalize/value"
)

var orchestrationRunners = clientModule{
	"state.orchestrate": {
		"mods, saltenv=base, test=None, pillar=None", "Runs an SLS file of salt.state and salt.function steps.",
		orchestrate,
	},
	"state.orch": {"mods, saltenv=base, test=None, pillar=None", "The same as state.orchestrate.", orchestrate},
}

func orchestrate(c *clientCall, a arguments) (any, error) {
	id := c.master.opts().Text("id")
	compiled := c.master.compiler(facts{id: id, grains: value.NewMap("id", id), pillar: a.Map.Map("pillar")})
	for _, sls := range names(a.Get("mods")) {
		compiled.add(a.saltenv(), sls)
	}
	var results any = compiled.errors
	retcode := int64(1)
	if compiled.errors == nil {
		run := stateRun{chunks: compiled.chunks, clock: &c.clock, apply: func(step *chunk, _ bool) stateOutcome {
			return c.step(step, a.flag("test"))
		}}
		results, retcode = run.run()
	}
	c.failed = retcode != 0
	return value.NewMap("data", value.NewMap(id, results), "outputter", "highstate", "retcode", min(retcode, 1)), nil
}

// step runs one job of an orchestration. Like Salt, it reads tgt_type and no other word for it.
func (c *clientCall) step(step *chunk, dryRun bool) stateOutcome {
	job := Job{Tgt: step.args.Get("tgt"), TgtType: step.args.Text("tgt_type"), Fun: step.name(), Arg: step.args.List("arg")}
	keywords := step.args.Map("kwarg").Clone()
	switch step.module + "." + step.fun {
	case "salt.state":
		job.Fun, job.Arg = "state.sls", []any{strings.Join(names(step.args.Get("sls")), ",")}
		if value.Truthy(step.args.Get("highstate")) {
			job.Fun, job.Arg = "state.highstate", nil
		}
		keywords = merged(value.NewMap("queue", false, "concurrent", false), step.args.Only("test", "pillar", "saltenv"))
		if dryRun {
			keywords.Set("test", true)
		}
	case "salt.function":
		if dryRun {
			return stateOutcome{
				comment: fmt.Sprintf("Function %s would be executed on target %s", job.Fun, value.Str(job.Tgt)),
			}
		}
	default:
		return unknownState(step)
	}
	if keywords.Len() > 0 {
		job.Arg = append(slices.Clone(job.Arg), merged(value.NewMap(saltarg.Marker, true), keywords))
	}
	c.master.fire(&c.clock, c.tag+"/args", value.NewMap("type", step.fun, "tgt", job.Tgt, "name", step.name(),
		"args", value.NewMap("arg", append([]any{}, job.Arg...), "tgt_type", job.tgtType())))
	ran, err := c.master.gather(&c.clock, job)
	switch {
	case err != nil:
		return stateOutcome{result: false, comment: "No minions returned"}
	case step.fun == "state":
		return stateStep(ran, dryRun)
	}
	return functionStep(ran, job.Fun)
}

// stateStep fails when a minion fails or is silent. Its changes leave out the minions on which nothing happened.
func stateStep(ran Result, dryRun bool) stateOutcome {
	reported := value.NewMap()
	var failed, changed []string
	for _, id := range ran.Minions {
		ret := ran.Returns.Map(id)
		switch {
		case ret == nil:
			failed = append(failed, id)
			reported.Append(id, false)
		case ret.Get("success") != true:
			failed = append(failed, id)
			reported.Append(id, ret.Get("return"))
		case hasChanges(ret.Map("return")):
			changed = append(changed, id)
			reported.Append(id, ret.Get("return"))
		}
	}
	outcome := stateOutcome{result: true, comment: "States ran successfully.", jid: ran.JID}
	if reported.Len() > 0 {
		outcome.changes = value.NewMap("out", "highstate", "ret", reported)
	}
	switch {
	case failed != nil:
		outcome.result, outcome.comment = false, "Run failed on minions: "+strings.Join(failed, ", ")
	case changed != nil:
		outcome.comment += " Updating " + strings.Join(changed, ", ") + "."
		if dryRun {
			outcome.result = nil
		}
	}
	return outcome
}

func hasChanges(states *value.Map) bool {
	for tag := range states.Named() {
		if states.Map(tag).Map("changes").Len() > 0 {
			return true
		}
	}
	return false
}

func functionStep(ran Result, fun string) stateOutcome {
	answers := value.NewMap()
	var answered, failed []string
	for id := range ran.Returns.Named() {
		ret := ran.Returns.Map(id)
		answers.Append(id, ret.Get("return"))
		answered = append(answered, id)
		if ret.Get("success") != true {
			failed = append(failed, id)
		}
	}
	outcome := stateOutcome{result: failed == nil, changes: value.NewMap("ret", answers), jid: ran.JID}
	outcome.comment = "Function ran successfully."
	if failed != nil {
		outcome.comment = fmt.Sprintf("Running function %s failed on minions: %s", fun, strings.Join(failed, ", "))
	}
	outcome.comment += fmt.Sprintf(" Function %s ran on %s.", fun, strings.Join(answered, ", "))
	return outcome
}
