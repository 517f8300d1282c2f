package sim

import (
	"fmt"
	"slices"

	"github.com/saltgate/saltgate/normalize/saltarg"
	"github.com/saltgate/saltgate/normalize/value"
)

// A minion takes its schedule and beacons from its Config and its pillar. Nothing runs by the clock.
var scheduleModule = module{
	"schedule.list": {"where=None, return_yaml=True", "Lists the schedule.", func(e *execution, a arguments) (any, error) {
		entries := value.NewMap()
		where := a.Get("where")
		for name, entry := range e.minion.section("schedule", where != "opts", where != "pillar").Named() {
			state := value.NewMap("name", name, "enabled", e.minion.isEnabled("schedule", name))
			entries.Append(name, merged(value.AsMap(entry), state))
		}
		return asAsked(a, "schedule", entries), nil
	}},
	"schedule.enable_job":  {"name, **kwargs", "Enables an entry of the schedule.", switchEntry("schedule", true)},
	"schedule.disable_job": {"name, **kwargs", "Disables an entry of the schedule.", switchEntry("schedule", false)},
	"schedule.run_job":     {"name, force=False", "Runs an entry of the schedule now.", runEntry},
	"beacons.list": {
		"return_yaml=True, include_pillar=True, include_opts=True, **kwargs", "Lists the beacons.",
		func(e *execution, a arguments) (any, error) {
			beacons := value.NewMap()
			listed := e.minion.section("beacons", a.flag("include_pillar"), a.flag("include_opts"))
			for name, settings := range listed.Named() {
				parts, _ := settings.([]any)
				state := value.NewMap("enabled", e.minion.isEnabled("beacons", name))
				beacons.Append(name, append(slices.Clone(parts), state))
			}
			return asAsked(a, "beacons", beacons), nil
		},
	},
	"beacons.enable_beacon":  {"name, **kwargs", "Enables a beacon.", switchEntry("beacons", true)},
	"beacons.disable_beacon": {"name, **kwargs", "Disables a beacon.", switchEntry("beacons", false)},
}

// section gives the minion's schedule or beacons, from its pillar, its own settings or both.
func (n *minion) section(name string, fromPillar, own bool) *value.Map {
	entries := value.NewMap()
	if fromPillar {
		entries = merged(entries, n.facts().pillar.Map(name))
	}
	if own {
		entries = merged(entries, n.Config.Map(name))
	}
	return entries
}

// asAsked gives a listing as text unless return_yaml is off. JSON will do for the YAML.
func asAsked(a arguments, section string, listing *value.Map) any {
	if a.flag("return_yaml") {
		return string(value.JSON(value.NewMap(section, listing)))
	}
	return listing
}

func (n *minion) isEnabled(section, name string) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return !n.disabled[section+":"+name]
}

func outcomeOf(result bool, format string, args ...any) *value.Map {
	return value.NewMap("comment", fmt.Sprintf(format, args...), "result", result)
}

func switchEntry(section string, enabled bool) func(*execution, arguments) (any, error) {
	return func(e *execution, a arguments) (any, error) {
		name := a.str("name")
		inPillar := e.minion.section(section, true, false).Has(name)
		switch {
		case e.minion.Config.Map(section).Has(name):
		case inPillar && section == "schedule": // Salt stumbles, and does not notice.
			return outcomeOf(true, "Event module not available. Schedule enable job failed."), nil
		case inPillar:
			return outcomeOf(false, "Cannot change beacon item %s, it is configured in pillar.", name), nil
		default:
			return outcomeOf(false, "%s does not exist.", name), nil
		}
		e.minion.mu.Lock()
		defer e.minion.mu.Unlock()
		e.minion.disabled[section+":"+name] = !enabled
		if enabled {
			return outcomeOf(true, "Enabled %s.", name), nil
		}
		return outcomeOf(true, "Disabled %s.", name), nil
	}
}

func runEntry(e *execution, a arguments) (any, error) {
	name := a.str("name")
	entry := e.minion.section("schedule", true, true).Map(name)
	switch {
	case entry == nil:
		return outcomeOf(false, "Job %s does not exist.", name), nil
	case !e.minion.isEnabled("schedule", name) && !a.flag("force"):
		return outcomeOf(true, "Job %s is disabled.", name), nil
	}
	arg := slices.Clone(entry.List("args"))
	if entry.Has("kwargs") {
		arg = append(arg, merged(entry.Map("kwargs"), value.NewMap(saltarg.Marker, true)))
	}
	e.master.tasks.Go(func() {
		job := Job{Fun: entry.Text("function"), Arg: arg}
		_, _ = e.master.runAlone(e.minion, job, value.NewMap("schedule", name)) // It fails only if the master is down.
	})
	return outcomeOf(true, "Scheduling Job %s on minion.", name), nil
}

// mineOf gives what a minion's mine functions would have sent. Only grains.get is known.
func mineOf(known facts) *value.Map {
	mine := value.NewMap()
	for name, settings := range known.pillar.Map("mine_functions").Named() {
		if key := value.AsMap(settings).Text("key"); value.AsMap(settings).Text("mine_function") == "grains.get" {
			mine.Append(name, lookup(known.grains, key, ":", ""))
		}
	}
	return mine
}
