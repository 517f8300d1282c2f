package jobs

import (
	"context"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/jobs/index"
	"github.com/saltgate/saltgate/internal/jobs/tracker"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

// KillRequest gives the job that kills a running one on the minions that have not answered it, or whose
// resources have not.
func (s *Service) KillRequest(ctx context.Context, caller *auth.Caller, jid string) (Request, error) {
	job, err := s.written(ctx, caller, jid)
	if err != nil {
		return Request{}, err
	}
	if job.Load.Kind != api.KindLocal {
		return Request{}, api.Conflict.Errorf("job %s is a %s job, and Salt can only kill jobs on minions", jid,
			job.Load.Kind)
	}
	ids, err := s.minionIDs(ctx, job, func(r index.Return) bool { return r.Status == api.ReturnPending })
	if err != nil {
		return Request{}, err
	}
	if len(ids) == 0 {
		return Request{}, api.Conflict.Errorf("job %s is not running on any minion", jid)
	}
	resources, err := s.Resources(ctx)
	if err != nil {
		// The kill must not wait for the inventory. It still reaches every minion that has not answered itself.
		s.Log.Warn("a kill may miss resources, as the fleet's cannot be read", "jid", jid, "error", err)
	}
	minions := resources.MinionsOf(ids)
	return Request{Kind: api.KindLocal, Fun: tracker.KillJob, Arg: []any{jid}, Target: listOf(minions)}, nil
}

// minionIDs gives those of a job's minions that are chosen.
func (s *Service) minionIDs(ctx context.Context, job found, chosen func(index.Return) bool) (ids []string, err error) {
	roster, err := s.index.Roster(ctx, job.seq)
	for _, r := range roster {
		if chosen(r) {
			ids = append(ids, r.Minion)
		}
	}
	return ids, err
}

func listOf(ids []string) target.Spec {
	return target.Spec{Tgt: value.FromStrings(ids), Type: target.List}
}
