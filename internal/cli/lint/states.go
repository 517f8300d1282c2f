package lint

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// checkStates checks the calls under each ID. A macro may give calls without an ID.
func (d *document) checkStates(root *yaml.Node, macro bool) {
	for id, body := range d.pairs(root) {
		if macro {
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
	case module == "salt" && fun == "runner", module == "runner" && fun != "":
		d.checkRunner(args, hole)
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

// checkRunner checks the keywords that stand beside a tgt.
func (d *document) checkRunner(args arguments, hole bool) {
	lists := []arguments{args}
	if inner := args.find("args"); inner != nil {
		lists = append(lists, d.arguments(inner))
	}
	for _, list := range lists {
		if tgt := list.find("tgt"); tgt != nil {
			d.checkUse(list.use(tgt, hole), inRunner.orAny(d.anyKeyword))
		}
	}
}

// checkModuleRun checks mine and peer calls in both styles of module.run.
func (d *document) checkModuleRun(args arguments) {
	if function, ok := targetFunctions[args.text("name")]; ok {
		d.checkUse(args.use(args.find("tgt"), false), function.context)
	}
	for _, name := range slices.Sorted(maps.Keys(targetFunctions)) {
		d.checkInnerCall(name, args, name)
	}
}

// checkInnerCall checks the arguments that a job hands to a mine or peer function, under one of the keys.
func (d *document) checkInnerCall(name string, args arguments, keys ...string) {
	function, ok := targetFunctions[name]
	for _, key := range keys {
		if list := args.find(key); ok && list != nil {
			inner := d.arguments(list)
			d.checkUse(inner.use(inner.find("tgt"), false), function.context)
		}
	}
}
