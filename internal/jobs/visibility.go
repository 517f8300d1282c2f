package jobs

import (
	"context"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/jobs/summary"
	"github.com/saltgate/saltgate/internal/salt/acl"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/target"
)

// mayRead reports whether the caller may know of the job at all.
func mayRead(caller *auth.Caller, job *summary.Job) bool {
	return caller.Rights().ReadsAllJobs() || caller.Owns(job.Load.Owner)
}

// mayReadPillar reports whether the caller may see the inline pillar in the job's arguments.
func mayReadPillar(caller *auth.Caller, job *summary.Job) bool {
	return caller.Rights().Full() || caller.Owns(job.Load.Owner)
}

// describeJob gives the job as the caller may see it.
func describeJob(caller *auth.Caller, job *summary.Job) api.Job {
	return job.Describe(mayReadPillar(caller, job))
}

// view is what one reader may see of a job's returns. The zero rights are those of anybody who may read the job.
type view struct {
	job *summary.Job
	// whole allows the inline pillar that the returns repeat, and what they show of other jobs.
	whole bool
	// ownsSecrets allows every secret result. Otherwise secretsOf has the minions whose secret results are allowed.
	ownsSecrets bool
	secretsOf   acl.Minions
	fleet       target.Fleet
}

func (s *Service) viewOf(ctx context.Context, caller *auth.Caller, job *summary.Job) view {
	owns := caller.Owns(job.Load.Owner)
	v := view{
		job:         job,
		whole:       caller.Rights().Full() || owns && !job.Hidden() && !job.Load.ShowsOtherJobs(),
		ownsSecrets: owns,
		secretsOf:   caller.Rights().ReadsSecrets(job.Load.Secrecy()),
	}
	if !v.readsAllSecrets() && !v.secretsOf.None() {
		v.fleet, _ = s.fleetSoon(ctx) // Without it, only the rules that go by id allow anything.
	}
	return v
}

func (v view) readsAllSecrets() bool {
	return v.ownsSecrets || v.secretsOf.All() || v.job.Load.Secrecy() == normalize.NotSecret
}

// withholds reports whether a minion's result is a secret that the reader may not have.
func (v view) withholds(minion string) bool {
	return !v.readsAllSecrets() && !v.secretsOf.HasID(minion, v.fleet)
}

// show masks what the reader may not see of a return.
func (v view) show(ret normalize.Return) normalize.Return {
	switch {
	case v.withholds(ret.Minion):
		return v.job.ForAnybody(ret)
	case v.whole:
		return ret
	}
	return v.job.Masked(ret)
}

// Visible masks what the caller may not see of a record's returns. The record may come from the master.
func (s *Service) Visible(ctx context.Context, caller *auth.Caller, record normalize.Record) normalize.Record {
	v := s.viewOf(ctx, caller, &summary.Job{Load: record.Load})
	shown := make([]normalize.Return, len(record.Returns))
	for i, ret := range record.Returns {
		shown[i] = v.show(ret)
	}
	record.Returns = shown
	return record
}
