package fleet

import (
	"context"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/fleet/packed"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/internal/salt/release"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

// compareRelease is nil unless both releases are known.
func compareRelease(grains target.Data, master release.Release) *api.MinionSalt {
	if grains == nil || !master.Known() {
		return nil
	}
	grain, _ := grains.Lookup("saltversion")
	version, _ := grain.(string)
	own, err := release.Parse(version)
	if err != nil {
		return nil
	}
	relation := map[int]string{-1: "older", 0: "same", 1: "newer"}[own.Compare(master)]
	return &api.MinionSalt{Version: own.String(), MasterVersion: master.String(), Relation: relation}
}

func permissionsOn(minion target.Minion, caller *auth.Caller, settings *config.Master) *api.MinionPermissions {
	rights := caller.Rights()
	sendsJobs := caller.MayWrite() == nil && settings.RequireClient("local") == nil
	runs := func(fun string) bool {
		return sendsJobs && rights.AnyArguments().Local(link.Call{Fun: fun}).Has(minion)
	}
	return &api.MinionPermissions{
		ReadPillar:      rights.ReadsPillar().Has(minion),
		ReadMine:        rights.ReadsMine().Has(minion),
		ListRunning:     runs("saltutil.running"),
		ListSchedules:   runs("schedule.list"),
		SwitchSchedules: runs("schedule.enable_job") && runs("schedule.disable_job"),
		RunSchedules:    runs("schedule.run_job"),
		ListBeacons:     runs("beacons.list"),
		SwitchBeacons:   runs("beacons.enable_beacon") && runs("beacons.disable_beacon"),
	}
}

// CachedPillar gives a minion's pillar, and when the master cached it. Both are nil if saltgate has no copy.
func (s *Service) CachedPillar(ctx context.Context, caller *auth.Caller, id string) (*value.Map, *time.Time, error) {
	v, err := s.view(ctx, caller)
	if err != nil {
		return nil, nil, err
	}
	i, err := v.visible(id)
	if err != nil {
		return nil, nil, err
	}
	if !v.rights.ReadsPillar().Has(v.Minions[i]) {
		return nil, nil, api.Forbidden.Errorf(
			"this needs the right to run pillar.items on the minion, or the runner cache.pillar")
	}
	pillar, _ := packed.Plain(v.Minions[i].Pillar).(*value.Map)
	if pillar == nil || v.inventory.dataViaMaster() {
		return nil, nil, nil
	}
	return pillar, v.versions[i].cachedTime(), nil
}
