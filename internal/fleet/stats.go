package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/fleet/packed"
	"github.com/saltgate/saltgate/normalize/target"
)

// Stats counts the minions that the caller may see, and the commonest values of a grain if one is named.
func (s *Service) Stats(
	ctx context.Context, caller *auth.Caller, filter Filter, grain string, limit int,
) (stats api.MinionStats, err error) {
	l, err := s.listing(ctx, caller, filter)
	if err != nil {
		return stats, err
	}
	values := &tally{lookup: target.Follow(grain), counts: map[string]*valueCount{}}
	for i := range l.Minions {
		h, ok := l.includes(i)
		if !ok {
			continue
		}
		stats.Total++
		countCompliance(&stats.Compliance, h.ran.deciding().outcome().status)
		if h.asked != 0 {
			stats.Silent++
		}
		if l.highstateOverdue(h) {
			stats.HighstateOverdue++
		}
		if !l.seesHighstates(i) {
			stats.HighstatesHidden++
		}
		if grain != "" {
			values.add(l.grains(i))
		}
	}
	if grain != "" {
		stats.Grain = values.commonest(grain, limit)
	}
	return stats, l.err
}

func countCompliance(counts *api.ComplianceCounts, status api.Compliance) {
	switch status {
	case api.ComplianceCompliant:
		counts.Compliant++
	case api.ComplianceDrifted:
		counts.Drifted++
	case api.ComplianceFailed:
		counts.Failed++
	default:
		counts.Unknown++
	}
}

// A tally counts minions by the JSON of a grain's values.
type tally struct {
	lookup                   func(target.Data) (any, bool)
	counts                   map[string]*valueCount
	minions, absent, unknown int
	buffer                   []byte
}

type valueCount struct {
	count int
	// last numbers the minion that was counted last, so that a repeated member counts once.
	last int
}

func (t *tally) add(grains target.Data) {
	if grains == nil {
		t.unknown++
		return
	}
	found, ok := t.lookup(grains)
	members, isList := found.([]any)
	if ok && !isList {
		members = []any{found}
	}
	t.minions++
	if len(members) == 0 {
		t.absent++
	}
	for _, member := range members {
		t.buffer = packed.AppendJSON(t.buffer[:0], member)
		c := t.counts[string(t.buffer)]
		if c == nil {
			c = &valueCount{}
			t.counts[string(t.buffer)] = c
		}
		if c.last != t.minions {
			c.count++
			c.last = t.minions
		}
	}
}

func (t *tally) commonest(name string, limit int) *api.GrainCounts {
	values := slices.SortedFunc(maps.Keys(t.counts), func(a, b string) int {
		return cmp.Or(t.counts[b].count-t.counts[a].count, cmp.Compare(a, b))
	})
	counts := &api.GrainCounts{
		Name: name, Values: []api.GrainCount{}, Distinct: len(values), Absent: t.absent, Unknown: t.unknown,
	}
	for _, v := range values[:min(limit, len(values))] {
		counts.Values = append(counts.Values, api.GrainCount{Value: json.RawMessage(v), Count: t.counts[v].count})
	}
	return counts
}
