package jobs

import (
	"context"
	"errors"
	"slices"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/salt/acl"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

// Actions tells what the caller could do with a job, so that a client offers nothing that would be refused.
func (s *Service) Actions(ctx context.Context, caller *auth.Caller, jid string) (api.JobActions, error) {
	actions := api.JobActions{Rerun: []api.RerunOffer{}}
	job, err := s.written(ctx, caller, jid)
	if err != nil || job.Load.Fun == nil || !s.offersClient(caller, job.Load.Kind) {
		return actions, err
	}
	fleet, _ := s.fleetSoon(ctx) // Without it, only the rules that go by id allow anything.
	request := requestOf(job.Load)
	actions.RunFunction = mayRun(caller.Rights().AnyArguments(), request, fleet)

	if job.Status == api.JobRunning {
		kill, err := s.KillRequest(ctx, caller, jid)
		if errors.Is(err, api.Conflict) {
			return actions, nil
		}
		actions.Kill = err == nil && mayRun(caller.Rights(), kill, fleet)
		return actions, err
	}
	if repeatable := checkRepeatable(caller, &job.Job) == nil; !repeatable {
		return actions, nil
	}
	roster, err := s.rerunRoster(ctx, job)
	for _, scope := range rerunScopes {
		ids := scope.minionsAmong(roster)
		request.Target = listOf(ids)
		if len(ids) > 0 && mayRun(caller.Rights(), request, fleet) {
			actions.Rerun = append(actions.Rerun, api.RerunOffer{On: scope.name, Minions: len(ids)})
		}
	}
	return actions, err
}

// offersClient reports whether the caller can start jobs of a kind at all.
func (s *Service) offersClient(caller *auth.Caller, kind api.JobKind) bool {
	return caller.MayWrite() == nil && s.Config.Current().RequireClient(string(kind)+"_async") == nil
}

// mayRun foresees the master's check of a request whose target is a list. Without a target, any minion will do.
func mayRun(rights *acl.Rights, r Request, fleet target.Fleet) bool {
	if r.Kind != api.KindLocal {
		return rights.RunsSomewhere(r.Kind, r.call())
	}
	return !slices.ContainsFunc(r.calls(), func(call link.Call) bool {
		allowed := rights.Local(call)
		return allowed.None() || !allowed.Covers(fleet, value.Strings(r.Target.Tgt))
	})
}
