package sim

import (
	"encoding/base64"
	"maps"
	"strings"

	"github.com/saltgate/saltgate/internal/salt/release"
	"github.com/saltgate/saltgate/normalize/saltyaml"
	"github.com/saltgate/saltgate/normalize/value"
)

// saltVersion is the release whose behaviour is modelled.
var saltVersion = release.Newest.String()

type module = map[string]function[*execution]

// The function tables are filled at start-up, as some functions call others through them.
var (
	minionFunctions = module{}
	runnerFunctions = clientModule{}
)

func init() {
	for _, functions := range []module{
		testModule, dataModule, sysModule, processModule, stateModule, fileModule, scheduleModule,
	} {
		maps.Copy(minionFunctions, functions)
	}
	for _, functions := range []clientModule{basicRunners, jobRunners, orchestrationRunners, docRunners} {
		maps.Copy(runnerFunctions, functions)
	}
}

var testModule = module{
	"test.ping":    {"", "Answers true, to show that the minion is up.", always(true)},
	"test.true":    {"", "Answers true.", always(true)},
	"test.false":   {"", "Answers false.", always(false)},
	"test.version": {"", "Gives the version of Salt.", always(saltVersion)},
	"test.echo": {"text", "Gives its argument back.", func(_ *execution, a arguments) (any, error) {
		return a.Get("text"), nil
	}},
	"test.arg": {
		"*args, **kwargs", "Gives its arguments back, with the job's details.",
		func(e *execution, a arguments) (any, error) {
			for name, v := range e.job.Named() {
				a.keywords.Set("__pub_"+name, v)
			}
			return echoArguments(e, a)
		},
	},
	"test.arg_clean": {"*args, **kwargs", "Gives its arguments back.", echoArguments[*execution]},
	"test.sleep": {"length", "Waits for a number of seconds.", func(e *execution, a arguments) (any, error) {
		length, err := a.number("length")
		e.spend(seconds(length))
		return true, err
	}},
	"test.retcode": {"code=42", "Answers true, with the given return code.", func(e *execution, a arguments) (any, error) {
		code, err := a.number("code")
		e.retcode = int64(code)
		return true, err
	}},
	"test.exception": {"message=Test Exception", "Raises an exception.", func(_ *execution, a arguments) (any, error) {
		return nil, raise("Exception", "%s", a.str("message"))
	}},
}

func always(result any) func(*execution, arguments) (any, error) {
	return func(*execution, arguments) (any, error) { return result, nil }
}

func echoArguments[C any](_ C, a arguments) (any, error) {
	return value.NewMap("args", a.rest, "kwargs", a.keywords), nil
}

var dataModule = module{
	"grains.items": {"sanitize=False", "Gives all grains.", func(e *execution, _ arguments) (any, error) {
		return e.minion.facts().grains, nil
	}},
	"grains.get": {
		"key, default='', delimiter=':'", "Gives one grain, by its path.",
		func(e *execution, a arguments) (any, error) {
			return lookup(e.minion.facts().grains, a.str("key"), a.str("delimiter"), a.Get("default")), nil
		},
	},
	"grains.item": {"*args, **kwargs", "Gives the named grains.", func(e *execution, a arguments) (any, error) {
		items := value.NewMap()
		for _, key := range a.rest {
			items.Set(key, lookup(e.minion.facts().grains, value.Str(key), ":", ""))
		}
		return items, nil
	}},
	"grains.setval": {"key, val", "Sets a grain.", func(e *execution, a arguments) (any, error) {
		set := value.NewMap(a.str("key"), a.Get("val"))
		e.minion.mu.Lock()
		e.minion.grains = merged(e.minion.grains, set)
		e.minion.mu.Unlock()
		e.refresh()
		return set, nil
	}},
	"pillar.items": {"", "Compiles the pillar and gives it.", func(e *execution, _ arguments) (any, error) {
		e.refresh()
		return e.minion.facts().pillar, nil
	}},
	"pillar.get": {
		"key, default='', delimiter=':'", "Gives one pillar value, by its path.",
		func(e *execution, a arguments) (any, error) {
			return lookup(e.minion.facts().pillar, a.str("key"), a.str("delimiter"), a.Get("default")), nil
		},
	},
	"config.option": {
		"value, default=None", "Gives a setting from the grains or the pillar.",
		func(e *execution, a arguments) (any, error) {
			known := e.minion.facts()
			return merged(value.NewMap(a.Get("value"), a.Get("default")), known.pillar,
				known.grains).Get(a.Get("value")), nil
		},
	},
	"saltutil.refresh_pillar": {"wait=False", "Compiles the pillar again.", func(e *execution, _ arguments) (any, error) {
		e.refresh()
		e.master.whileUp(func() { e.master.register(&e.clock, e.minion) })
		return true, nil
	}},
	"hashutil.base64_b64decode": {
		"instr", "Decodes base64, to text or bytes.",
		func(_ *execution, a arguments) (any, error) {
			decoded, err := base64.StdEncoding.DecodeString(a.str("instr"))
			if err != nil {
				return nil, raise("binascii.Error", "Incorrect padding")
			}
			return value.FromBytes(decoded), nil
		},
	},
	"slsutil.deserialize": {
		"serializer, stream_or_string", "Reads YAML or JSON.",
		func(_ *execution, a arguments) (any, error) {
			if name := a.str("serializer"); name != "yaml" && name != "json" {
				return nil, raise(commandError, "Serializer '%s' not found.", name)
			}
			parsed, err := saltyaml.Parse([]byte(a.str("stream_or_string")))
			if err != nil {
				return nil, raise("salt.serializers.DeserializationError", "%s", err)
			}
			return parsed, nil
		},
	},
}

func (e *execution) refresh() { e.master.whileUp(func() { e.master.refresh(&e.clock, e.minion) }) }

// lookup follows a path of keys through nested maps.
func lookup(data any, path, delimiter string, fallback any) any {
	for key := range strings.SplitSeq(path, delimiter) {
		m, _ := data.(*value.Map)
		if !m.Has(key) {
			return fallback
		}
		data = m.Get(key)
	}
	return data
}
