package normalize

import (
	"cmp"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/value"
)

// MaskValues keeps the maps and lists of a value, and masks all that is in them.
func MaskValues(v any) any {
	switch v := v.(type) {
	case *value.Map:
		masked := value.NewMap()
		for key, item := range v.All() {
			masked.Append(key, MaskValues(item))
		}
		return masked
	case []any:
		masked := make([]any, len(v))
		for i, item := range v {
			masked[i] = MaskValues(item)
		}
		return masked
	}
	return Mask
}

// shown gives a value that a minion told of itself as JSON, without secrets or inline pillar.
func shown(v any) []byte { return value.JSON(MaskForOthers(Scrub(v))) }

func sortedNames(m *value.Map) (names []string) {
	for name := range m.Named() {
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}

// Mine describes one minion's data in the master's mine. An entry that has allow_tgt is shown only with limitedToo.
func Mine(entries *value.Map, limitedToo bool) api.Mine {
	mine := api.Mine{Items: []api.MineEntry{}}
	for _, name := range sortedNames(entries) {
		entry := api.MineEntry{Name: name}
		v := entries.Get(name)
		if wrapper, _ := v.(*value.Map); wrapper.Has("__saltmine_acl__") {
			v = wrapper.Get("__data__")
			entry.Withheld = wrapper.Has("allow_tgt") && !limitedToo
		}
		if entry.Withheld {
			v = nil
		}
		entry.Value = shown(v)
		mine.Items = append(mine.Items, entry)
	}
	return mine
}

// isEnabled reads the key "enabled", which Salt takes for true if it is absent.
func isEnabled(m *value.Map) bool { return !m.Has("enabled") || value.Truthy(m.Get("enabled")) }

// overlaid gives the entries of both maps. Where both have one, that of the second holds.
func overlaid(under, over *value.Map) *value.Map {
	all := under.Clone()
	for name, v := range over.All() {
		all.Set(name, v)
	}
	return all
}

// Schedules describes two results of schedule.list with return_yaml=False: for pillar, and for the minion's own
// settings. The latter go first.
func Schedules(fromPillar, own *value.Map) api.MinionSchedules {
	result := overlaid(fromPillar, own)
	list := api.MinionSchedules{Enabled: isEnabled(result), Items: []api.MinionSchedule{}}
	for _, name := range sortedNames(result) {
		entry := result.Map(name)
		if !entry.Has("function") { // The scheduler's own settings stand beside its entries.
			continue
		}
		fun := entry.Text("function")
		settings := entry.Clone()
		for _, key := range []string{"name", "function", "enabled"} {
			settings.Delete(key)
		}
		if args := entry.List("args"); args != nil { // Some functions take a password by position.
			settings.Set("args", scrubCall([]string{fun}, false, args))
		}
		list.Items = append(list.Items, api.MinionSchedule{
			Name: name, Fun: api.Known(fun), Enabled: isEnabled(entry), InPillar: !own.Has(name), Settings: shown(settings),
		})
	}
	return list
}

// Beacons is Schedules for beacons.list. Salt refuses to switch a beacon that pillar has at all.
func Beacons(fromPillar, own *value.Map) api.Beacons {
	result := overlaid(fromPillar, own)
	list := api.Beacons{Enabled: isEnabled(result), Items: []api.Beacon{}}
	for _, name := range sortedNames(result) {
		if name == "enabled" {
			continue
		}
		settings := result.Map(name).Clone()
		for _, part := range result.List(name) { // The usual form is a list of maps.
			for key, v := range value.AsMap(part).All() {
				settings.Set(key, v)
			}
		}
		enabled := isEnabled(settings)
		settings.Delete("enabled")
		list.Items = append(list.Items,
			api.Beacon{Name: name, Enabled: enabled, InPillar: fromPillar.Has(name), Settings: shown(settings)})
	}
	return list
}

// RunningJobs describes the result of saltutil.running.
func RunningJobs(result []any) api.RunningJobs {
	list := api.RunningJobs{Items: []api.RunningJob{}}
	for _, item := range result {
		note, isMap := item.(*value.Map)
		if !isMap {
			continue
		}
		load := ParseLoad(value.Str(note.Get("jid")), note)
		arg, kwarg := load.Arguments()
		masked, _ := MaskForOthers(value.NewMap("arg", arg, "kwarg", kwarg)).(*value.Map)
		job := api.RunningJob{
			JID: load.JID, Fun: strings.Join(load.Fun, ","), User: api.Known(load.User), Schedule: api.Known(load.Schedule),
			Arg: value.JSON(masked.Get("arg")), Kwarg: value.JSON(masked.Get("kwarg")),
		}
		if pid, ok := note.Get("pid").(int64); ok {
			job.PID = &pid
		}
		list.Items = append(list.Items, job)
	}
	slices.SortFunc(list.Items, func(a, b api.RunningJob) int { return cmp.Compare(a.JID, b.JID) })
	return list
}
