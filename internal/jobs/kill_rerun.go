package jobs

import (
	"context"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/jobs/index"
	"github.com/saltgate/saltgate/internal/jobs/summary"
	"github.com/saltgate/saltgate/internal/jobs/tracker"
	"github.com/saltgate/saltgate/normalize"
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
		return Request{}, api.Conflict.Errorf("job %s is a %s job, and Salt can only kill jobs on minions", jid, job.Load.Kind)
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

// rerunStatuses gives the status of the minions that each scope selects. An empty one is any.
var rerunStatuses = map[api.RerunScope]api.ReturnStatus{
	api.RerunAll: "", api.RerunFailed: api.ReturnFailed, api.RerunSilent: api.ReturnNoResponse,
	api.RerunUnknown: api.ReturnUnknown, api.RerunKilled: api.ReturnKilled,
}

// RerunRequest gives the job that repeats an earlier one. Its target is a list of the earlier
// job's minions, never the earlier target, which may match others by now.
func (s *Service) RerunRequest(ctx context.Context, caller *auth.Caller, jid string, scope api.RerunScope) (Request, error) {
	status, ok := rerunStatuses[scope]
	if !ok {
		return Request{}, api.InvalidRequest.Errorf(
			`"on" must be all, failed, silent, unknown or killed, not %.40q`, scope)
	}
	job, err := s.written(ctx, caller, jid)
	if err == nil {
		err = checkRepeatable(caller, &job.Job)
	}
	if err != nil {
		return Request{}, err
	}
	meant, err := s.meantFor(ctx, job.Load)
	if err != nil {
		return Request{}, err
	}
	ids, err := s.minionIDs(ctx, job, func(r index.Return) bool {
		return (status == "" || r.Status == status) && (r.Answered || r.Status == api.ReturnKilled || meant(r.Minion))
	})
	if err == nil && len(ids) == 0 {
		err = api.Conflict.Errorf(
			"job %s has no recorded minions that %q selects and that are known to match its target", jid, scope)
	}
	r := requestOf(job.Load)
	if err != nil || r.Kind != api.KindLocal {
		return r, err
	}
	r.Target = listOf(ids)
	return r, s.CheckList(ctx, target.Spec{Tgt: job.Load.Tgt, Type: job.Load.TgtType}, ids)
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
	if load.Metadata != nil {
		r.Metadata = load.Metadata
	}
	return r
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
