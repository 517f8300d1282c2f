package fleet

import (
	"context"

	"time"

	"github.com/saltgate/saltgate/internal/fleet/packed"

	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

// CachedGrains gives what the runner cache.grains would for a target, or false if the inventory cannot be sure of
// that. It checks no right.
func (s *Service) CachedGrains(ctx context.Context, spec target.Spec) (*value.Map, bool) {
	inv, err := s.await(ctx)
	if err != nil {
		return nil, false
	}
	settings := s.opts.Config.Current()
	matcher := target.Compile(spec, settings.Targeting())
	if value.Truthy(settings.Opts.Get("enable_ssh_minions")) || value.Truthy(settings.Opts.Get("key_cache")) ||
		inv.keysViaMaster() && !s.bus.heardSince(time.Now()) ||
		inv.dataViaMaster() && (inv.noDataEvents || matcher.UsesPillar() || !s.bus.heardSince(time.Now())) {
		return nil, false
	}
	known, ids, ok := inv.predictNow(ctx, matcher)
	found := value.NewMap()
	for _, id := range ids {
		i, isMinion := known.find(id)
		if !isMinion {
			return nil, false
		}
		grains, _ := packed.Plain(known.Minions[i].Grains).(*value.Map)
		if grains == nil {
			grains = value.NewMap()
			ok = ok && !known.Minions[i].Cached
		}
		if known.versions[i].pillarAt != 0 && known.Minions[i].Pillar == nil {
			return nil, false // The master reads the pillar too, and may fail on it.
		}
		found.Append(id, grains)
	}
	return found, ok
}

// predictNow gives the master's prediction from the files as they are at this moment, whatever watching has yet to report.
func (inv *inventory) predictNow(ctx context.Context, matcher *target.Matcher) (known *snapshot, ids []string, ok bool) {
	onData := matcher.UsesPillar() || matcher.Uses(target.Grain, target.GrainPCRE, target.IPCIDR)
	known, err := inv.read(ctx)
	if err != nil {
		return nil, nil, false
	}
	if onData && inv.dataDir != "" {
		inv.markChanged(known, 0, len(known.Minions))
	} else if predicted, err := matcher.Predict(known.Fleet); err == nil && inv.dataDir != "" {
		for _, id := range predicted.Minions {
			if i, isMinion := known.find(id); isMinion {
				inv.markChanged(known, i, i+1)
			}
		}
	}
	known, err = inv.read(ctx)
	if err != nil {
		return nil, nil, false
	}
	for i := range known.Minions {
		// On bad data the master fails in ways of its own.
		if m := &known.Minions[i]; onData && m.Cached && (m.Grains == nil || m.Pillar == nil && matcher.UsesPillar()) {
			return nil, nil, false
		}
	}
	predicted, err := matcher.Predict(known.Fleet)
	// The master's answer names resources too, and it may take an id that is no minion's for one that is not registered.
	unsure := inv.resources != nil && (len(known.Resources) > 0 || len(predicted.Minions) == 0 || len(predicted.Missing) > 0)
	return known, predicted.Minions, err == nil && !unsure
}
