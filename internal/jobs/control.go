package jobs

import (
	"context"
	"slices"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/auth"
	"github.com/saltgate/saltgate/internal/jobs/index"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

// KillRequest gives the job that kills a running one on the minions that have not answered it.
func (s *Service) KillRequest(ctx context.Context, caller *auth.Caller, jid string) (Request, error) {
	job, err := s.written(ctx, caller, jid)
	if err != nil {
		return Request{}, err
	}
	if job.Load.Kind != api.KindLocal {
		return Request{}, api.Conflict.Errorf("job %s is a %s job, and Salt can only kill jobs on minions", jid, job.Load.Kind)
	}
	minions, err := s.minionList(ctx, job, api.ReturnPending)
	if err == nil && minions.Tgt == nil {
		err = api.Conflict.Errorf("job %s is not running on any minion", jid)
	}
	return Request{Kind: api.KindLocal, Fun: killJob, Arg: []any{jid}, Target: minions}, err
}

// rerunStatuses gives the status of the minions that each scope selects. An empty one is any.
var rerunStatuses = map[api.RerunScope]api.ReturnStatus{
	api.RerunAll: "", api.RerunFailed: api.ReturnFailed, api.RerunSilent: api.ReturnNoResponse,
}

// RerunRequest gives the job that repeats an earlier one. Its target is a list of the earlier
// job's minions, never the earlier target, which may match others by now.
func (s *Service) RerunRequest(ctx context.Context, caller *auth.Caller, jid string, scope api.RerunScope) (Request, error) {
	status, ok := rerunStatuses[scope]
	if !ok {
		return Request{}, api.InvalidRequest.Errorf(`"on" must be all, failed or silent, not %.40q`, scope)
	}
	job, err := s.written(ctx, caller, jid)
	if err == nil {
		err = job.checkRepeatable(caller)
	}
	if err != nil {
		return Request{}, err
	}
	minions, err := s.minionList(ctx, job, status)
	if err == nil && minions.Tgt == nil {
		err = api.Conflict.Errorf("job %s has no recorded minions that %q selects", jid, scope)
	}
	r := requestOf(job.Load)
	if r.Kind == api.KindLocal {
		r.Target = minions
	}
	return r, err
}

func (s *summary) checkRepeatable(caller *auth.Caller) error {
	jid := s.Load.JID
	_, inlinePillar := normalize.MaskPillar(s.Load.Arg)
	switch {
	case s.Status == api.JobRunning:
		return api.Conflict.Errorf("job %s is still running", jid)
	case s.Load.Fun == nil || s.Load.Arg == nil || normalize.Trimmed(s.Load.Arg):
		return api.Conflict.Errorf("job %s cannot be rerun, as its function or arguments were not recorded", jid)
	case s.Load.Masked:
		return api.Conflict.Errorf("job %s cannot be rerun, as a secret in its arguments was not kept; send it again", jid)
	case inlinePillar && !s.showsPillar(caller):
		return api.Forbidden.Errorf("job %s has inline pillar, so only its owner and users with full access can rerun it", jid)
	}
	return nil
}

func requestOf(load normalize.Load) Request {
	r := Request{Kind: load.Kind, Fun: load.Fun[0], Arg: load.Arg}
	switch {
	case load.Multi:
		r.Fun = value.FromStrings(load.Fun)
	case load.Kind != api.KindLocal || load.Schedule != "":
		r.Arg, r.Kwarg = load.Arguments()
	}
	if load.Metadata != nil {
		r.Metadata = load.Metadata
	}
	return r
}

// minionList gives a list target of a job's minions that have the status, or of all if it is empty. With none, Tgt is nil.
func (s *Service) minionList(ctx context.Context, job found, status api.ReturnStatus) (target.Spec, error) {
	roster, err := s.index.Roster(ctx, job.seq)
	roster = slices.DeleteFunc(roster, func(r index.Return) bool { return status != "" && r.Status != status })
	if err != nil || len(roster) == 0 {
		return target.Spec{}, err
	}
	ids := make([]any, len(roster))
	for i, r := range roster {
		ids[i] = r.Minion
	}
	return target.Spec{Tgt: ids, Type: target.List}, nil
}
