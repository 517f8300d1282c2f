package jobs

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/jobs/tracker"
	"github.com/saltgate/saltgate/internal/salt/acl"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/saltarg"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

// permit closes two holes in the master's own check of a publish. It lets everybody run saltutil.find_job,
// which shows any job's arguments, and it allows a list of functions if it allows any one of them.
// It also refuses a runner or wheel call that would pass the master's check with other arguments than its own.
func (s *Service) permit(ctx context.Context, caller *auth.Caller, r Request) error {
	if r.Kind != api.KindLocal && caller.Rights().MisleadsMaster(string(r.Kind), r.call()) {
		return api.Forbidden.Errorf("%s may not run %.100s with these arguments", caller.Name, r.call().Fun)
	}
	if r.Kind != api.KindLocal {
		return s.permitLookup(ctx, caller, r.load().LookedUpJID())
	}
	_, several := r.Fun.([]any)
	if !several && r.Fun != tracker.FindJob {
		return nil
	}
	for _, call := range r.calls() {
		if call.Fun == tracker.FindJob && s.seesJob(ctx, caller, call) {
			continue
		}
		covered, err := s.within(ctx, r.Target, caller.Rights().Local(call))
		if err != nil {
			return err
		}
		if !covered {
			return api.Forbidden.Errorf("%s may not run %.100s on every minion of this target", caller.Name, call.Fun)
		}
	}
	return nil
}

// permitLookup refuses jobs.lookup_jid on a job whose secrets are not all the caller's to read.
// Its result does not say what the job was, so nothing could mask it later.
func (s *Service) permitLookup(ctx context.Context, caller *auth.Caller, jid string) error {
	if !normalize.ValidJID(jid) || caller.Rights().Full() {
		return nil
	}
	job, err := s.lookUp(ctx, jid)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	if err != nil {
		return err
	}
	if !s.viewOf(ctx, caller, &job.Job).readsAllSecrets() {
		return api.Forbidden.Errorf("job %s holds pillar or secrets that %s may not read; "+
			"jobs.list_job gives the rest of it", jid, caller.Name)
	}
	return nil
}

// calls gives each function of a local request with its arguments, as the master's check sees them.
func (r Request) calls() []link.Call {
	arg := r.publication().Arg
	names, several := r.Fun.([]any)
	if !several {
		names = []any{r.Fun}
		arg = []any{arg}
	}
	calls := make([]link.Call, len(names))
	for i, name := range names {
		calls[i].Fun, _ = name.(string)
		if i < len(arg) {
			calls[i].Arg, _ = arg[i].([]any)
		}
		if keywords := saltarg.Marked(last(calls[i].Arg)); keywords != nil {
			calls[i].Arg = calls[i].Arg[:len(calls[i].Arg)-1]
			calls[i].Kwarg = keywords
		}
	}
	return calls
}

// seesJob reports whether a call of find_job asks about a job that the caller may read anyway.
func (s *Service) seesJob(ctx context.Context, caller *auth.Caller, call link.Call) bool {
	if caller.Rights().ReadsAllJobs() {
		return true
	}
	if len(call.Arg) != 1 || call.Kwarg.Len() > 0 {
		return false
	}
	_, err := s.visible(ctx, caller, value.Str(call.Arg[0]))
	return err == nil
}

// within reports whether the allowed set surely holds every minion that might run a job with this target.
func (s *Service) within(ctx context.Context, spec target.Spec, allowed acl.Minions) (bool, error) {
	// The minions of a syndic are not in the fleet.
	if allowed.All() || allowed.None() || s.Config.Current().HasSyndics() {
		return allowed.All(), nil
	}
	fleet, err := s.Fleet(ctx)
	matcher := target.Compile(spec, s.Config.Current().Release.Targeting(nil))
	if matcher.Uses(target.ResourceType) {
		// The managing minion may run such a job itself, and the master does not always know who that is.
		return false, nil
	}
	return !slices.ContainsFunc(fleet.Minions, func(minion target.Minion) bool {
		match, err := matcher.Accepts(minion)
		return (err != nil || match != target.No) && !allowed.Has(minion)
	}), err
}
