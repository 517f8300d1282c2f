package lint

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// checkStates checks the calls under each ID. A macro may give calls without an ID.
func (d *document) checkStates(root *yaml.Node) {
	for id, body := range d.pairs(root) {
		if d.macro {
			d.checkCall(id, body)
		}
		for key, list := range d.pairs(body) {
			d.checkCall(key, list)
			if id.Value == "extend" {
				for key, list := range d.pairs(list) {
					d.checkCall(key, list)
				}
			}
		}
	}
}

// checkCall checks one function of a state, an orchestration or a reaction, if it takes a target.
// Every other use of match, as in file.line or the key functions, is left alone.
func (d *document) checkCall(key, list *yaml.Node) {
	if list.Kind != yaml.SequenceNode {
		return
	}
	args := d.arguments(list)
	hole := d.hasHole(key, list)
	module, fun, _ := strings.Cut(key.Value, ".")
	if fun == "" {
		fun = args.function()
	}
	d.noteTemplateSources(args)
	hasTarget := args.find("tgt") != nil
	switch {
	case module == "salt" && (fun == "state" || fun == "function" || fun == "" && hasTarget):
		d.checkJob(args, hole, inOrchestration)
		d.checkInnerCall(args.text("name"), args, "kwarg")
	case module == "local" && fun != "", module == "cmd" && strings.Contains(fun, ".") && hasTarget:
		d.checkJob(args, hole, inReactor)
		d.checkInnerCall(fun, args, "kwarg", "args")
	case module == "caller":
		d.checkInnerCall(fun, args, "kwarg", "args")
	case module == "salt" && fun == "runner":
		d.checkRunner(args.text("name"), args, hole, inRunner.orAny(d.anyKeyword))
	case module == "runner" && fun != "":
		d.checkRunner(fun, args, hole, inRunner.orAny(d.anyKeyword))
	case module == "salt" && fun == "parallel_runners":
		d.checkParallelRunners(args, hole)
	case module == "module" && (fun == "run" || fun == "wait"):
		d.checkModuleRun(args)
	}
}

// checkJob checks a job's target, and those of the jobs that its names argument makes.
func (d *document) checkJob(args arguments, hole bool, where context) {
	where = where.orAny(d.anyKeyword)
	d.checkUse(args.use(args.find("tgt"), hole), where)
	if names := args.find("names"); names != nil {
		for _, own := range d.arguments(names).named {
			inner := d.arguments(own.value)
			use := inner.use(inner.find("tgt"), hole)
			use.typeUnknown = use.typeUnknown || len(use.keywords) == 0 // It may take the type from outside.
			d.checkUse(use, where)
		}
	}
}

// checkRunner checks the arguments of a runner that is known to take a target, or that is given a tgt.
func (d *document) checkRunner(name string, args arguments, hole bool, where context) {
	for _, key := range []string{"args", "kwarg", "kwargs"} {
		if inner := args.find(key); inner != nil {
			args.named = slices.Concat(args.named, d.arguments(inner).named)
			args.bare = slices.Concat(args.bare, d.arguments(inner).bare)
		}
	}
	function, known := targetFunctions[name]
	if known {
		where.alias = function.alias
	}
	if tgt := args.find("tgt"); tgt != nil || known {
		d.checkUse(args.use(tgt, hole), where)
	}
}

func (d *document) checkParallelRunners(args arguments, hole bool) {
	runners := args.find("runners")
	if runners == nil {
		return
	}
	for _, list := range d.pairs(runners) {
		inner := d.arguments(list)
		d.checkRunner(inner.text("name"), inner, hole, inRunner)
	}
}

// checkModuleRun checks both styles of module.run.
func (d *document) checkModuleRun(args arguments) {
	d.checkFunction(args.text("name"), args)
	for _, arg := range args.named {
		d.checkFunction(arg.key.Value, d.arguments(arg.value))
	}
}

// checkInnerCall checks the arguments that a job hands to its function, under one of the keys.
func (d *document) checkInnerCall(name string, args arguments, keys ...string) {
	for _, key := range keys {
		if list := args.find(key); list != nil {
			d.checkFunction(name, d.arguments(list))
		}
	}
}

// checkFunction checks the arguments of a minion's function, if it takes a target or calls a runner.
func (d *document) checkFunction(name string, args arguments) {
	if function, ok := targetFunctions[name]; ok {
		d.checkUse(args.use(args.find("tgt"), false), function.context)
	} else if key := runnerCallers[name]; key != "" {
		// The older style of module.run needs the name for itself, and has the prefix m_ for the function's.
		runner := cmp.Or(args.text("m_"+key), args.text(key), args.function())
		d.checkRunner(runner, args, false, inRunner)
	}
}
