package sim

import (
	"maps"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/normalize/pyre"
	"github.com/saltgate/saltgate/normalize/value"
)

var sysModule = module{
	"sys.list_functions": {
		"*args", "Lists the functions, or those of some modules.",
		func(_ *execution, a arguments) (any, error) {
			return value.FromStrings(functionNames(minionFunctions, a.rest)), nil
		},
	},
	"sys.doc": {"*args", "Gives the help of functions.", func(_ *execution, a arguments) (any, error) {
		return describe(minionFunctions, a.rest, help), nil
	}},
	"sys.argspec": {"module=''", "Gives the signatures of functions.", func(_ *execution, a arguments) (any, error) {
		return describe(minionFunctions, []any{a.Get("module")}, argspec), nil
	}},
	"sys.runner_argspec": {"module=''", "Gives the signatures of runners.", func(_ *execution, a arguments) (any, error) {
		return describe(runnerFunctions, []any{a.Get("module")}, argspec), nil
	}},
}

var docRunners = clientModule{
	"doc.runner": {"", "Gives the help of all runners.", func(*clientCall, arguments) (any, error) {
		return describe(runnerFunctions, nil, help), nil
	}},
	"doc.wheel": {"", "Gives the help of all wheel functions.", func(*clientCall, arguments) (any, error) {
		return describe(wheelFunctions, nil, help), nil
	}},
}

// functionNames finds functions by name, module or glob. No pattern means all.
func functionNames[C any](functions map[string]function[C], patterns []any) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(functions)), func(name string) bool {
		return len(patterns) > 0 && !slices.ContainsFunc(patterns, func(pattern any) bool {
			text := strings.TrimSuffix(value.Str(pattern), ".")
			return text == "" || pyre.Glob(text, name) || strings.HasPrefix(name, text+".")
		})
	})
}

func describe[C any](functions map[string]function[C], patterns []any, about func(function[C]) any) *value.Map {
	described := value.NewMap()
	for _, name := range functionNames(functions, patterns) {
		described.Append(name, about(functions[name]))
	}
	return described
}

func help[C any](f function[C]) any { return f.doc }

func argspec[C any](f function[C]) any {
	s := f.signature()
	defaults := []any{}
	for _, v := range s.defaults.All() {
		defaults = append(defaults, v)
	}
	spec := value.NewMap()
	described := value.NewMap(
		"args", value.FromStrings(s.names), "defaults", defaults, "varargs", s.rest, "kwargs", s.keywords,
	)
	for name, v := range described.All() {
		if !value.Truthy(v) {
			v = nil
		}
		spec.Append(name, v)
	}
	return spec
}

// printedArgspec is argspec as normalize.SignaturesTemplate gives it.
func printedArgspec[C any](f function[C]) any {
	spec := value.AsMap(argspec(f))
	for i, v := range spec.List("defaults") {
		spec.List("defaults")[i] = value.Repr(v)
	}
	return spec
}
