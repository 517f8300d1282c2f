package sim

import (
	"strings"

	"github.com/saltgate/saltgate/normalize/value"
)

var stateModule = module{
	"state.apply": {
		"mods=None, test=None, saltenv=None, **kwargs", "Applies SLS files, or the highstate.",
		func(e *execution, a arguments) (any, error) {
			if a.flag("mods") {
				return applySLS(e, a)
			}
			return applyHighstate(e, a)
		},
	},
	"state.sls":       {"mods, test=None, saltenv=None, **kwargs", "Applies SLS files.", applySLS},
	"state.highstate": {"test=None, saltenv=None, **kwargs", "Applies what the top file gives this minion.", applyHighstate},
	"state.single": {"fun, name, test=None, **kwargs", "Applies one state.", func(e *execution, a arguments) (any, error) {
		c := e.compiler(a)
		c.declare(chunk{id: a.str("name"), env: "base"}, value.NewMap(a.str("fun"), []any{a.keywords}))
		return e.applyStates(c, a), nil
	}},
	"state.show_top": {
		"saltenv=None, **kwargs", "Lists what the top file gives this minion.",
		func(e *execution, a arguments) (any, error) {
			matches, err := e.master.stateMatches(a.Text("saltenv"), e.minion.facts())
			shown := value.NewMap()
			for _, match := range matches {
				shown.Set(match.Saltenv, append(shown.List(match.Saltenv), match.SLS))
			}
			return shown, err
		},
	},
}

// compiler refreshes the pillar, as every state run does, and adds the call's own pillar to it.
func (e *execution) compiler(a arguments) *compiler {
	e.refresh()
	data := e.minion.facts()
	data.pillar = merged(data.pillar, a.keywords.Map("pillar"))
	return e.master.compiler(data)
}

func applySLS(e *execution, a arguments) (any, error) {
	c := e.compiler(a)
	for _, sls := range names(a.Get("mods")) {
		c.add(a.saltenv(), sls)
	}
	return e.applyStates(c, a), nil
}

// names reads a list, or text with commas.
func names(mods any) []string {
	if names := value.Strings(mods); names != nil {
		return names
	}
	return strings.Split(value.Str(mods), ",")
}

func applyHighstate(e *execution, a arguments) (any, error) {
	c := e.compiler(a)
	matches, err := e.master.stateMatches(a.Text("saltenv"), c.minion)
	if err != nil {
		c.fail("Unable to render top file: %s", err)
	} else if len(matches) == 0 {
		e.retcode, e.out = 2, "highstate"
		return value.NewMap("no_|-states_|-states_|-None", value.NewMap("result", false,
			"comment", "No Top file or master_tops data matches found. Please see master log for details.",
			"name", "No States", "changes", value.NewMap(), "__run_num__", int64(0))), nil
	}
	for _, match := range matches {
		c.add(match.Saltenv, match.SLS)
	}
	return e.applyStates(c, a), nil
}

// applyStates gives the results of a run, or the list of errors that kept it from starting.
func (e *execution) applyStates(c *compiler, a arguments) any {
	e.out = "highstate"
	if c.errors != nil {
		e.retcode = 1
		return c.errors
	}
	run := stateRun{chunks: c.chunks, clock: &e.clock, apply: func(state *chunk, triggered bool) stateOutcome {
		return stateCall{e, state, isDryRun(a), triggered}.apply()
	}}
	results, retcode := run.run()
	e.retcode = retcode
	return results
}

// isDryRun takes the keyword in any letter case, as Salt's test_mode does.
func isDryRun(a arguments) bool {
	for name, v := range a.keywords.Named() {
		if a.Get("test") == nil && strings.EqualFold(name, "test") && v == true {
			return true
		}
	}
	return a.flag("test")
}
