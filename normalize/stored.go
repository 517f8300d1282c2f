package normalize

import (
	"slices"
	"strings"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/value"
)

// Stored is what a job cache holds for one job, in any of the shapes that returners give.
type Stored struct {
	JID string
	// Loads are as get_load gives them, or as the jobs runner formats them; maps, or JSON text.
	// Most stores have one. Any of them may be a return that Salt saved in the place of the load.
	Loads []any
	// Returns maps each minion to what get_jid gives for it: a whole return, its JSON, or the bare value.
	Returns *value.Map
}

// Unreadable stands in a Stored for a load or a return that is there and cannot be decoded.
type Unreadable struct{}

// Record normalizes a stored job, and counts the parts of it that were skipped.
// It gives false if nothing readable says what the job was.
func (c Cache) Record(s Stored) (r Record, skipped int, ok bool) {
	loads, returns, skipped := c.decode(s)
	r = Record{Load: Load{JID: s.JID}, Lossy: c.Lossy}
	for _, m := range loads {
		r.Load = r.Load.Merge(ParseLoad(s.JID, m))
		if expected := value.Strings(m.Get("Minions")); c.MinionsSuffice && len(expected) > 0 {
			// The master wrote this list, so it counts even if a return in the load's place names another target.
			r.Load.Minions = union(r.Load.Minions, expected)
			r.Load.MinionsSuffice = true
		}
	}
	merged := false
	for minion, stored := range returns.Named() {
		m, readable := stored.(*value.Map)
		if !readable {
			r.Returns = append(r.Returns, Return{Minion: minion, Lost: true})
			continue
		}
		if load, ok := storedEnvelope(s.JID, r.Load, m); ok {
			load.MasterID = minion
			return Record{Load: load, Returns: []Return{masterReturn(load, m.Map("return"))}}, skipped, true
		}
		// Every return says the same of its job.
		if !merged {
			r.Load = r.Load.Merge(ParseLoad(s.JID, m))
			merged = true
		}
		r.Returns = append(r.Returns, minionReturn(r.Load, minion, m))
	}
	if kind, fun, ok := masterFunction(r.Load.function()); ok && strings.Contains(fun, ".") {
		return withoutEnvelope(r.Load, kind, fun), skipped, true
	}
	r.deduceMinions()
	return r, skipped, r.Load.Fun != nil
}

// decode gives a job's loads and returns as maps in Salt's own form. A return that is Unreadable stays so.
func (c Cache) decode(s Stored) (loads []*value.Map, returns *value.Map, skipped int) {
	returns = value.NewMap()
	for minion, stored := range s.Returns.Named() {
		if stored == (Unreadable{}) {
			skipped++
			returns.Set(minion, stored)
			continue
		}
		m := c.decodeReturn(wholeReturn(stored))
		if m.Get("id") != minion {
			m = m.Clone()
			m.Set("id", minion)
		}
		returns.Set(minion, m)
	}
	for _, stored := range s.Loads {
		m, ok := fromJSONText(stored).(*value.Map)
		if !ok {
			skipped++
			continue
		}
		m = c.decodeLoad(unformat(m, returns))
		loads = append(loads, m)
		// Such a copy can outlive the return itself, and keeps the dots in MongoDB's keys.
		if id := m.Text("id"); id != "" && m.Has("return") {
			if _, readable := returns.Get(id).(*value.Map); !readable || c.dotless {
				returns.Set(id, m)
			}
		}
	}
	return loads, returns, skipped
}

// wholeReturn finds the map with "return", "retcode" and "success" in what get_jid gave for a minion.
func wholeReturn(stored any) *value.Map {
	m, _ := fromJSONText(stored).(*value.Map)
	if full, _ := fromJSONText(m.Get("full_ret")).(*value.Map); full.Has("return") {
		return full
	}
	if m.Has("return") {
		return m
	}
	return value.NewMap("return", stored)
}

// fromJSONText decodes a map that a returner left as JSON.
func fromJSONText(v any) any {
	if text, ok := v.(string); ok && strings.HasPrefix(strings.TrimSpace(text), "{") {
		if decoded, err := value.ParsePythonJSON([]byte(text)); err == nil {
			return decoded
		}
	}
	return v
}

// storedEnvelope recognises the one return of a runner or wheel job.
func storedEnvelope(jid string, load Load, ret *value.Map) (Load, bool) {
	envelope := ret.Map("return")
	// A minion's function may return anything, an envelope included, but its answer has a retcode of its own.
	if ret.Has("retcode") || envelope.Get("jid") != jid || load.Fun != nil && load.function() != envelope.Text("fun") {
		return Load{}, false
	}
	load, ok := masterLoad(jid, envelope)
	load.AnnouncedAt = ParseStamp(envelope.Get("_stamp"))
	return load, ok
}

// withoutEnvelope is the record of a runner or wheel job whose result the store lost.
func withoutEnvelope(stored Load, kind api.JobKind, fun string) Record {
	load, _ := masterLoad(stored.JID, value.NewMap("fun", string(kind)+"."+fun, "user", stored.User))
	load.MasterID, _ = stored.Tgt.(string)
	return Record{Load: load, Returns: []Return{{Minion: Master, Lost: true}}}
}

// Merge completes a record with another store's record of the same job. Of two returns by one minion it
// keeps the first, unless that is lost.
func (r Record) Merge(other Record) Record {
	r.Load = r.Load.Merge(other.Load)
	r.Lossy = r.Lossy && other.Lossy
	if r.EndedAt.IsZero() {
		r.EndedAt = other.EndedAt
	}
	r.Returns = slices.Clone(r.Returns)
	position := make(map[string]int, len(r.Returns))
	for i, ret := range r.Returns {
		position[ret.Minion] = i
	}
	for _, ret := range other.Returns {
		if i, ok := position[ret.Minion]; !ok {
			r.Returns = append(r.Returns, ret)
		} else if r.Returns[i].Lost {
			r.Returns[i] = ret
		}
	}
	// One store may have kept the target, and the other the minions.
	r.deduceMinions()
	return r
}
