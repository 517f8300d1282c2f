package inspect

import (
	"context"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/audit"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

// Pillar gives a minion's pillar from the master's cache, or from the minion where saltgate cannot read that.
// Its values are masked unless reveal is set, which the audit trail records.
func (s *Service) Pillar(ctx context.Context, caller *auth.Caller, id string, reveal bool) (api.Pillar, error) {
	if reveal && caller.MayWrite() != nil {
		return api.Pillar{}, api.Forbidden.Errorf("an API token that only reads cannot reveal pillar, " +
			"just as it cannot run pillar.items")
	}
	data, cachedAt, err := s.fleet.CachedPillar(ctx, caller, id)
	if err == nil && data == nil {
		data, err = ask[*value.Map](ctx, s, caller, id, "pillar.items", nil)
	}
	if err != nil {
		return api.Pillar{}, err
	}
	if !reveal {
		return api.Pillar{Data: value.JSON(normalize.MaskValues(data)), CachedAt: cachedAt}, nil
	}
	s.trail.Record(ctx, audit.Entry{Action: api.AuditPillarReveal, Subject: id, Minions: []string{id}})
	return api.Pillar{Data: value.JSON(data), Revealed: true, CachedAt: cachedAt}, nil
}

// Mine gives what the master's mine holds of a minion.
func (s *Service) Mine(ctx context.Context, caller *auth.Caller, id string) (api.Mine, error) {
	minion, err := s.fleet.Visible(ctx, caller, id)
	if err != nil {
		return api.Mine{}, err
	}
	if !caller.Rights().ReadsMine().Has(minion) {
		return api.Mine{}, api.Forbidden.Errorf(
			"this needs the right to run mine.get on the minion, or the runner cache.mine")
	}
	kwarg := value.NewMap("tgt", []any{id}, "tgt_type", target.List, normalize.PrivateMark, true)
	result, err := s.jobs.ReadRunner(ctx, link.Call{Fun: "cache.mine", Kwarg: kwarg})
	if err != nil {
		return api.Mine{}, err
	}
	byMinion, isMap := result.(*value.Map)
	if !isMap || normalize.Trimmed(byMinion) {
		return api.Mine{}, api.MasterError.Errorf(
			"the master's answer to cache.mine cannot be read, or is too large for an event")
	}
	return normalize.Mine(byMinion.Map(id), caller.Rights().Runner(link.Call{Fun: "cache.mine"})), nil
}
