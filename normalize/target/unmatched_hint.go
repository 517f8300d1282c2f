package target

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/normalize/value"
)

// maxListed is the most values of a grain that a warning lists.
const maxListed = 8

// A hint is what a term that matches nobody may have been meant to be.
type hint struct {
	// text ends the warning's message.
	text string
	// fix has no Tgt unless it is the one likely reading, and matches somebody.
	fix Spec
}

func nearestText(what, name string) string {
	if name == "" {
		return ""
	}
	return fmt.Sprintf("; the nearest %s is `%.60s`", what, name)
}

// hintFor reads only what the audience may be shown.
func (u *unmatched) hintFor(t *term) hint {
	if u.shown == nil {
		u.shown = new(u.audience.Shown())
	}
	if t.Type == Glob && u.settings.Nodegroups.Has(t.pattern) {
		return hint{"; there is a nodegroup of that name", Spec{Tgt: t.pattern, Type: Nodegroup}}
	}
	for _, tgtType := range otherTypes(t) {
		if other := (Spec{Tgt: t.pattern, Type: tgtType}); u.matchesShown(t, other) {
			return hint{"; it does as a target of type " + tgtType, other}
		}
	}
	switch {
	case delimited(t.Type):
		return u.onPath(t)
	case t.Type == IPCIDR:
		return hint{}
	case t.Type == ResourceType:
		return u.nearestOf(t, "resource", "", t.pattern, "", resourceNames(*u.shown))
	}
	return u.nearestOf(t, "id", "", t.pattern, "", idsOf(*u.shown))
}

// otherTypes gives the types that are easily taken for the term's own.
func otherTypes(t *term) []string {
	swapped := map[string]string{Grain: Pillar, Pillar: Grain, GrainPCRE: PillarPCRE, PillarPCRE: GrainPCRE}
	asRegexp := map[string]string{Glob: PCRE, Grain: GrainPCRE, Pillar: PillarPCRE}
	types := []string{swapped[t.Type]}
	if strings.Contains(t.pattern, ".*") || strings.ContainsAny(t.pattern, `+(\`) {
		types = append(types, asRegexp[t.Type])
	}
	if _, isAddress := pythonAddress(t.pattern); isAddress && t.Type == Glob {
		types = append(types, IPCIDR)
	}
	return slices.DeleteFunc(types, func(tgtType string) bool { return tgtType == "" })
}

// matchesShown tries another term in the place of one.
func (u *unmatched) matchesShown(t *term, other Spec) bool {
	other.Delimiter = t.Delimiter
	tried := newTerm(t.word, other)
	tried.inCompound = t.inCompound
	return u.answers(tried, *u.shown)[Yes] > 0
}

// nearestOf looks among names for the part of a term's pattern that was typed between before and after.
func (u *unmatched) nearestOf(t *term, what, before, typed, after string, names []string) hint {
	isRegexp := t.Type == PCRE || t.Type == GrainPCRE || t.Type == PillarPCRE
	isPattern := what != "key" && (isRegexp || hasWildcard(typed))
	nearest, sure := "", false
	if isPattern {
		what = "pattern that matches"
		nearest, sure = respelt(typed, names)
	} else {
		nearest, sure = nearestName(typed, names)
	}
	written := nearest
	if t.inCompound && !isRegexp && what != "key" {
		written = strings.ReplaceAll(nearest, " ", "?")
	}
	fix := Spec{Tgt: before + written + after, Type: t.Type}
	works := nearest != "" && u.matchesShown(t, fix)
	switch {
	case works && sure:
		return hint{nearestText(what, nearest), fix}
	case works || !isPattern:
		return hint{text: nearestText(what, nearest)}
	}
	return hint{}
}

// onPath follows the term's keys as far as any minion has them, and looks there for the next key or the value.
func (u *unmatched) onPath(t *term) hint {
	delimiter := t.delimiter()
	parts := strings.Split(t.pattern, delimiter)
	for depth := len(parts) - 1; depth >= 0 && !u.done(); depth-- {
		keys, values := namesAt(*u.shown, newPath(parts[:depth]), onPillar(t.Type))
		before := strings.Join(append(slices.Clone(parts[:depth]), ""), delimiter)
		rest := t.pattern[len(before):]
		switch {
		case len(keys) > 0 && depth < len(parts)-1 && parts[depth] != "*":
			h := u.nearestOf(t, "key", before, parts[depth], rest[len(parts[depth]):], keys)
			if h.text == "" && u.showsAll(t) {
				h.text = fmt.Sprintf("; none has the key `%.60s`", before+parts[depth])
			}
			return h
		case len(keys)+len(values) > 0:
			names := slices.Concat(keys, values)
			h := u.nearestOf(t, "value", before, rest, "", names)
			if h.text == "" && depth > 0 && len(names) <= maxListed && !onPillar(t.Type) {
				h.text = fmt.Sprintf("; the known values are `%.300s`", strings.Join(names, "`, `"))
			}
			return h
		}
	}
	return hint{}
}

// showsAll reports whether the term was tried on no data but what the audience may be shown.
func (u *unmatched) showsAll(t *term) bool {
	pillar := onPillar(t.Type)
	return slices.EqualFunc(u.fleet.Minions, u.shown.Minions, func(tried, shown Minion) bool {
		return dataOf(&tried, pillar) == nil || dataOf(&shown, pillar) != nil
	})
}

func dataOf(m *Minion, pillar bool) Data {
	if pillar {
		return m.Pillar
	}
	return m.Grains
}

// SharedKeys is Data whose keys may be the same slice as that of other Data, so that they need be read only once.
type SharedKeys interface{ Keys() []any }

// namesAt gives the keys and the printed values that the minions have at a path, each sorted.
func namesAt(fleet Fleet, path []segment, pillar bool) (keys, values []string) {
	n := nameSet{keys: map[string]bool{}, values: map[string]bool{}, read: map[*any]bool{}}
	for i := range fleet.Minions {
		data := dataOf(&fleet.Minions[i], pillar)
		if data == nil {
			continue
		}
		if found, ok := follow(data, path); ok {
			n.add(found)
		}
	}
	return slices.Sorted(maps.Keys(n.keys)), slices.Sorted(maps.Keys(n.values))
}

type nameSet struct {
	keys, values map[string]bool
	// read holds the first item of each list and each slice of keys that has been added. Like minions share them.
	read map[*any]bool
}

// unread gives the items, or none if this very slice has been seen.
func (n nameSet) unread(items []any) []any {
	if len(items) == 0 || n.read[&items[0]] {
		return nil
	}
	n.read[&items[0]] = true
	return items
}

func (n nameSet) add(found any) {
	switch found := found.(type) {
	case SharedKeys:
		for _, key := range n.unread(found.Keys()) {
			n.keys[value.Str(key)] = true
		}
	case Data:
		for key := range found.All() {
			n.keys[value.Str(key)] = true
		}
	case []any:
		for _, item := range n.unread(found) {
			n.add(item)
		}
	default:
		n.values[value.Str(found)] = true
	}
}

func idsOf(fleet Fleet) []string {
	ids := make([]string, 0, len(fleet.Minions)+len(fleet.Resources))
	for i := range fleet.Minions {
		ids = append(ids, fleet.Minions[i].ID)
	}
	for i := range fleet.Resources {
		ids = append(ids, fleet.Resources[i].ID)
	}
	return ids
}

// resourceNames gives what may follow T@: each type, alone and with each of its ids.
func resourceNames(fleet Fleet) []string {
	names := map[string]bool{}
	for _, resource := range fleet.Resources {
		names[resource.Type] = true
		names[resource.Type+":"+resource.ID] = true
	}
	return slices.Sorted(maps.Keys(names))
}
