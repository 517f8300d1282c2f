package fleet

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/platform/wildcard"
	"github.com/saltgate/saltgate/internal/salt/link"
)

// maxMinionsTried bounds the wait for a catalogue when minions are down.
const maxMinionsTried = 3

// FunctionFilter chooses functions.
type FunctionFilter struct {
	Kind api.JobKind
	// Minion is the one whose modules are listed. If it is empty, one is picked that was seen lately.
	Minion string
	// Prefix is how the names start.
	Prefix string
	// Search is a part of the names, in any letter case.
	Search string
}

// Functions lists the functions that the caller may run.
func (s *Service) Functions(
	ctx context.Context, caller *auth.Caller, filter FunctionFilter, page Page,
) (list api.FunctionList, err error) {
	functions, allowed, err := s.functionsFor(ctx, caller, filter.Kind, filter.Minion)
	if err != nil {
		return list, err
	}
	found := wildcard.Part(filter.Search)
	list.Items, list.NextCursor, err = pageOf(page, len(functions), func(i int) string { return functions[i].Name },
		func(i int) (api.Function, bool) {
			f := functions[i].Function
			fits := strings.HasPrefix(f.Name, filter.Prefix) && found(f.Name)
			return f, fits && allowed(link.Call{Fun: f.Name})
		})
	return list, err
}

// functionsFor gives all functions of a kind, by name, and a test of whether the caller may run one.
func (s *Service) functionsFor(
	ctx context.Context, caller *auth.Caller, kind api.JobKind, minionID string,
) (functions []function, allowed func(link.Call) bool, err error) {
	rights := caller.Rights().AnyArguments()
	allowed = func(call link.Call) bool { return rights.RunsSomewhere(kind, call) }
	switch {
	case kind != api.KindLocal && minionID != "":
		err = api.InvalidRequest.Errorf("%s functions run on the master, so they take no minion", kind)
	case kind != api.KindLocal:
		functions, err = s.catalogue.functions(ctx, origin{kind: kind})
	case minionID == "":
		functions, err = s.functionsOfAny(ctx, caller)
	default:
		minion, visibleErr := s.Visible(ctx, caller, minionID)
		if visibleErr != nil {
			return nil, nil, visibleErr
		}
		allowed = func(call link.Call) bool { return rights.Local(call).Has(minion) }
		functions, err = s.catalogue.functions(ctx, origin{api.KindLocal, minion.ID})
	}
	return functions, allowed, err
}

// functionsOfAny gives the functions of a visible minion: one that has been asked before, or else the last seen.
func (s *Service) functionsOfAny(ctx context.Context, caller *auth.Caller) (functions []function, err error) {
	v, err := s.view(ctx, caller)
	if err != nil {
		return nil, err
	}
	for _, id := range s.catalogue.minions() {
		if _, err := v.visible(id); err == nil {
			return s.catalogue.functions(ctx, origin{api.KindLocal, id})
		}
	}
	var ids []string
	for i := range v.Minions {
		if v.sees(i) {
			ids = append(ids, v.Minions[i].ID)
		}
	}
	slices.SortStableFunc(ids, func(a, b string) int {
		return cmp.Compare(s.activity.of(b).lastSeen, s.activity.of(a).lastSeen)
	})
	for _, id := range ids[:min(maxMinionsTried, len(ids))] {
		functions, err = s.catalogue.functions(ctx, origin{api.KindLocal, id})
		if err == nil || ctx.Err() != nil {
			break
		}
	}
	return functions, err
}
