package target

import (
	"slices"
	"strings"

	"github.com/saltgate/saltgate/normalize/value"
)

// Selection is whom a target reaches. The lists are never nil.
type Selection struct {
	// Matched would run the job, and Undetermined might. Both are in the fleet's order.
	Matched, Undetermined []string
	// Unknown holds the listed ids that are not in the fleet, sorted.
	Unknown []string
}

// Select asks each minion of the fleet, by the data that is known of it.
func (t *Target) Select(fleet Fleet) (Selection, error) {
	s := Selection{Matched: []string{}, Undetermined: []string{}, Unknown: []string{}}
	var r run
	for i := range fleet.Minions {
		switch minion := &fleet.Minions[i]; r.decide(t.root, minion, false) {
		case Yes:
			s.Matched = append(s.Matched, minion.ID)
		case Undetermined:
			s.Undetermined = append(s.Undetermined, minion.ID)
		case No:
		}
	}
	for _, item := range t.missing(fleet, true) {
		s.Unknown = append(s.Unknown, value.Str(item))
	}
	slices.Sort(s.Unknown)
	s.Unknown = slices.Compact(s.Unknown)
	return s, r.err
}

// Published reports whether the master may expect any minion of the whole
// fleet to answer. If not it sends nothing, even to minions that would match.
func (t *Target) Published(fleet Fleet) (bool, error) {
	if t.compound && fleet.NoDataCache {
		return len(fleet.Minions) > 0, nil
	}
	r := run{noDataCache: fleet.NoDataCache}
	for i := range fleet.Minions {
		if r.decide(t.root, &fleet.Minions[i], true) != No {
			return true, r.err
		}
	}
	return false, r.err
}

// Filter gives a test of whether minions match, for a caller that may stop
// early. The calls share one TimeLimit, and must not be concurrent.
func (t *Target) Filter() func(m *Minion) (Match, error) {
	var r run
	return func(m *Minion) (Match, error) {
		answer := r.decide(t.root, m, false)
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

// NamedByGroups gives the ids that the target's nodegroups spell out, in lists or as globs with no wildcard.
func (t *Target) NamedByGroups() (ids []string) {
	for _, term := range t.terms {
		if term.word.group == "" {
			continue
		}
		ids = append(ids, value.Strings(term.listed)...)
		if term.Type == Glob && !strings.ContainsAny(term.pattern, "*?[") {
			ids = append(ids, term.pattern)
		}
	}
	return ids
}
