package target

import (
	"slices"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/pyre"
	"github.com/saltgate/saltgate/normalize/value"
)

// Selection is whom a target reaches. The lists of ids are never nil.
type Selection struct {
	// Matched would run the job, and Undetermined might. Both have minions first, then resources.
	Matched, Undetermined []string
	// ExpectedOnly would not run it, although the master would wait for them.
	ExpectedOnly []string
	// Resources holds the resources among those three lists.
	Resources []Resource
	// Unknown holds the ids that a list or a T@ term spells out and that are not in the fleet, sorted.
	Unknown []string
	// Warnings are about this fleet, unlike those of the Target.
	Warnings []api.TargetWarning
}

// Select asks each minion of the fleet, by the data that is known of it, about itself and its resources.
func (t *Target) Select(fleet Fleet) (Selection, error) {
	s := Selection{Matched: []string{}, Undetermined: []string{}, ExpectedOnly: []string{}, Unknown: t.unknown(fleet)}
	p := t.newPredictor(fleet)
	managed := fleet.ResourcesByMinion()
	for i := range fleet.Minions {
		minion := &fleet.Minions[i]
		answer := t.accepts(minion, managed[minion.ID], &p.run)
		s.add(minion.ID, answer)
		if answer == No && p.expects(minion.ID, minion) == Yes {
			s.ExpectedOnly = append(s.ExpectedOnly, minion.ID)
		}
	}
	s.addResources(p)
	s.Warnings = append(t.onOldMinions(fleet), t.onWindowsMinions(fleet)...)
	return s, p.run.err
}

func (s *Selection) add(id string, answer Match) {
	switch answer {
	case Yes:
		s.Matched = append(s.Matched, id)
	case Undetermined:
		s.Undetermined = append(s.Undetermined, id)
	case No:
	}
}

// addResources follows the minions. An id is listed once, however many minions and resources have it.
func (s *Selection) addResources(p *predictor) {
	others := p.otherIDs()
	if len(others) == 0 && len(p.fleet.Resources) == 0 {
		return
	}
	listed := map[string]bool{}
	for _, id := range slices.Concat(s.Matched, s.Undetermined) {
		listed[id] = true
	}
	for _, reached := range p.reached() {
		s.Resources = append(s.Resources, reached.Resource)
		if !listed[reached.ID] {
			s.add(reached.ID, reached.Match)
		}
		listed[reached.ID] = true
	}
	s.ExpectedOnly = slices.DeleteFunc(s.ExpectedOnly, func(id string) bool { return listed[id] })
	for _, id := range others {
		if !listed[id] && p.expects(id, nil) == Yes {
			s.ExpectedOnly = append(s.ExpectedOnly, id)
			s.Resources = append(s.Resources, p.fleet.ResourcesNamed(id)...)
		}
	}
}

func (t *Target) unknown(fleet Fleet) []string {
	ids := []string{}
	for _, item := range t.missing(fleet, true) {
		ids = append(ids, value.Str(item))
	}
	for _, id := range t.namedResources() {
		if len(fleet.ResourcesNamed(id)) == 0 {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// onOldMinions warns if the master knows a T@ or M@ term, and a minion does not.
func (t *Target) onOldMinions(fleet Fleet) []api.TargetWarning {
	at := slices.IndexFunc(t.terms, func(term *term) bool { return onResources(term.Type) })
	if at < 0 || t.settings.Rules.NoResources {
		return nil
	}
	var old []string
	for i := range fleet.Minions {
		if t.settings.minionRules(&fleet.Minions[i]).NoResources {
			old = append(old, fleet.Minions[i].ID)
		}
	}
	if len(old) == 0 {
		return nil
	}
	var a adviser
	a.warn("old_minions", t.terms[at].word.fault(
		"T@ and M@ need Salt 3008 or later, so the term is false on older minions such as %s (%d in all), "+
			"and its negation is true",
		old[0], len(old)))
	return a.warnings
}

// onWindowsMinions warns of the first glob that fits a Windows minion only if case is ignored, as Python does there.
func (t *Target) onWindowsMinions(fleet Fleet) []api.TargetWarning {
	var r run // Running out of time here fails no selection.
	var a adviser
	for _, term := range t.terms {
		if term.Type != Glob || term.glob == nil {
			continue
		}
		pattern := lower(term.pattern)
		folded := pyre.CompileGlob(pattern)
		for i := 0; i < len(fleet.Minions) && r.spend(1); i++ {
			m := &fleet.Minions[i]
			id := lower(m.ID)
			hasCapitals := id != m.ID || pattern != term.pattern
			if hasCapitals && folded.Match(id) && !term.glob.Match(m.ID) && onWindows(m) {
				a.warn("windows_case", term.word.fault("a Windows minion ignores case, so `%.60s` also matches %.60s, "+
					"although neither the master nor this preview counts that", term.pattern, m.ID))
				return a.warnings
			}
		}
	}
	return nil
}

func onWindows(m *Minion) bool {
	if m.Grains == nil {
		return false
	}
	kernel, _ := m.Grains.Lookup("kernel")
	return kernel == "Windows"
}

// Published reports whether the master may expect any minion or resource of the whole
// fleet to answer. If not it sends nothing, even to minions that would match.
func (t *Target) Published(fleet Fleet) (bool, error) {
	p := t.newPredictor(fleet)
	// A range is published as the list that a range server gives.
	p.fails = t.onMaster().master != nil || t.invalidID != nil
	for id, minion := range p.candidates() {
		if p.expects(id, minion) != No {
			return true, p.run.err
		}
	}
	return false, p.run.err
}

// Filter gives a test of whether minions match, for a caller that may stop
// early. The calls share one TimeLimit, and must not be concurrent.
func (t *Target) Filter() func(m *Minion) (Match, error) {
	var r run
	return func(m *Minion) (Match, error) {
		answer := t.accepts(m, nil, &r)
		return answer, r.err
	}
}

// AskForPillar makes each pillar term's answer come from ask, for a caller that
// holds no pillar data. ask gives the ids that the master finds for a target
// that needs no delimiter setting. A minion's Pillar then only says, by not
// being nil, that the answer may be used. Call it before any matching.
func (t *Target) AskForPillar(ask func(Spec) (ids map[string]bool, err error)) error {
	for _, term := range t.terms {
		if !onPillar(term.Type) || term.fault != nil {
			continue
		}
		spec := Spec{Tgt: term.pattern, Type: term.Type}
		if term.delimiter() != defaultDelimiter && (t.compound || !term.ignoresDelimiter()) {
			if length(term.Delimiter) > 1 {
				term.byID(always(Undetermined))
				continue
			}
			spec = Spec{Tgt: []any{prefixOf(term.Spec) + term.pattern}, Type: Compound}
		}
		ids, err := ask(spec)
		if err != nil {
			return err
		}
		term.byData(func(id string, _ Data, _ *run) Match { return matchIf(ids[id]) })
	}
	return nil
}

// NamedByGroups gives the ids that the target's nodegroups spell out, in lists, T@ and M@
// terms, or globs with no wildcard.
func (t *Target) NamedByGroups() (ids []string) {
	for _, term := range t.terms {
		if term.word.group == "" {
			continue
		}
		ids = append(ids, value.Strings(term.listed)...)
		if term.Type == ManagingMinion || term.Type == Glob && !hasWildcard(term.pattern) {
			ids = append(ids, term.pattern)
		}
		if id, ok := term.namedResource(t.settings.Rules); ok {
			ids = append(ids, id)
		}
	}
	return ids
}

// OnGroup reports whether a warning is about a part of the target that came from a nodegroup, and so may quote that.
func (t *Target) OnGroup(w api.TargetWarning) bool {
	return slices.ContainsFunc(t.terms, func(term *term) bool {
		return term.word.group != "" && term.word.start < w.Position+w.Length && w.Position < term.word.end
	})
}
