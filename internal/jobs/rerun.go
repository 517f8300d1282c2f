package jobs

import (
	"context"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/jobs/index"
	"github.com/saltgate/saltgate/internal/jobs/summary"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

// rerunScope is an api.RerunScope with the statuses of the minions that it selects. None stands for any.
type rerunScope struct {
	name     api.RerunScope
	statuses []api.ReturnStatus
}

var rerunScopes = []rerunScope{
	{api.RerunFailed, []api.ReturnStatus{api.ReturnFailed}},
	{api.RerunSilent, []api.ReturnStatus{api.ReturnNoResponse}},
	{api.RerunFailedOrSilent, []api.ReturnStatus{api.ReturnFailed, api.ReturnNoResponse}},
	{api.RerunKilled, []api.ReturnStatus{api.ReturnKilled}},
	{api.RerunUnknown, []api.ReturnStatus{api.ReturnUnknown}},
	{api.RerunAll, nil},
}

func (scope rerunScope) minionsAmong(roster []index.Return) (ids []string) {
	for _, r := range roster {
		if scope.statuses == nil || slices.Contains(scope.statuses, r.Status) {
			ids = append(ids, r.Minion)
		}
	}
	return ids
}

// RerunRequest gives the job that repeats an earlier one. Its target is a list of the earlier
// job's minions, never the earlier target, which may match others by now.
func (s *Service) RerunRequest(ctx context.Context, caller *auth.Caller, jid string, on api.RerunScope) (Request, error) {
	at := slices.IndexFunc(rerunScopes, func(scope rerunScope) bool { return scope.name == on })
	if at < 0 {
		return Request{}, api.InvalidRequest.Errorf(
			`"on" must be all, failed, silent, failed_or_silent, unknown or killed, not %.40q`, on)
	}
	job, err := s.written(ctx, caller, jid)
	if err == nil {
		err = checkRepeatable(caller, &job.Job)
	}
	if err != nil {
		return Request{}, err
	}
	roster, err := s.rerunRoster(ctx, job)
	if err != nil {
		return Request{}, err
	}
	ids := rerunScopes[at].minionsAmong(roster)
	if len(ids) == 0 {
		return Request{}, api.Conflict.Errorf(
			"job %s has no recorded minions that %q selects and that are known to match its target", jid, on)
	}
	r := requestOf(job.Load)
	if r.Kind != api.KindLocal {
		return r, nil
	}
	r.Target = listOf(ids)
	return r, s.CheckList(ctx, target.Spec{Tgt: job.Load.Tgt, Type: job.Load.TgtType}, ids)
}

// rerunRoster gives those of a job's minions that a rerun may go to.
func (s *Service) rerunRoster(ctx context.Context, job found) ([]index.Return, error) {
	meant, err := s.meantFor(ctx, job.Load)
	if err != nil {
		return nil, err
	}
	roster, err := s.index.Roster(ctx, job.seq)
	return slices.DeleteFunc(roster, func(r index.Return) bool {
		return !r.Answered && r.Status != api.ReturnKilled && !meant(r.Minion)
	}), err
}

// meantFor gives a test of whether a job was surely meant for a minion that the master expected. On a compound
// or on data the master also expects minions that it cannot rule out, and their silence is their refusal.
func (s *Service) meantFor(ctx context.Context, load normalize.Load) (func(minion string) bool, error) {
	exact := load.Tgt != nil && slices.Contains([]string{target.Glob, target.PCRE, target.List}, load.TgtType)
	if glob, _ := load.Tgt.(string); load.TgtType == target.Glob && strings.Contains(glob, ",") {
		exact = false // The master may split it at the commas, which no minion does.
	}
	// Each minion of a batch has confirmed the target by answering a ping.
	if exact || load.BatchTotal > 0 || load.Kind != api.KindLocal {
		return func(string) bool { return true }, nil
	}
	fleet, err := s.Fleet(ctx)
	spec := target.Spec{Tgt: load.Tgt, Type: load.TgtType}
	runs := target.Compile(spec, s.Config.Current().Release.Targeting(nil)).Runs(fleet)
	return func(id string) bool {
		match, err := runs(id)
		return err == nil && match == target.Yes
	}, err
}

func checkRepeatable(caller *auth.Caller, job *summary.Job) error {
	jid := job.Load.JID
	_, inlinePillar := normalize.MaskPillar(job.Load.Arg)
	switch {
	case job.Status == api.JobRunning:
		return api.Conflict.Errorf("job %s is still running", jid)
	case job.Load.Fun == nil || job.Load.Arg == nil || normalize.Trimmed(job.Load.Arg):
		return api.Conflict.Errorf("job %s cannot be rerun, as its function or arguments were not recorded", jid)
	case job.Load.Kind != api.KindLocal && job.Unconfirmed > 0:
		return api.Conflict.Errorf("job %s cannot be rerun, as a minion could have made it up; send it yourself", jid)
	case job.Load.Masked:
		return api.Conflict.Errorf(
			"job %s cannot be rerun, as a secret in its arguments was not kept; send it again", jid)
	case inlinePillar && !mayReadPillar(caller, job):
		return api.Forbidden.Errorf(
			"job %s has inline pillar, so only its owner and users with full access can rerun it", jid)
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
	metadata := load.Metadata.Clone()
	metadata.Delete(api.TypedTargetKey)
	metadata.Delete(api.TypedTargetTypeKey)
	if metadata.Len() > 0 {
		r.Metadata = metadata
	}
	return r
}
