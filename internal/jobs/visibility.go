package jobs

import (
	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/jobs/summary"
)

func owns(caller *auth.Caller, job *summary.Job) bool {
	return job.Load.User != "" && job.Load.User == caller.Name
}

// mayRead reports whether the caller may know of the job at all.
func mayRead(caller *auth.Caller, job *summary.Job) bool {
	return owns(caller, job) || caller.Rights().ReadsAllJobs()
}

// mayReadPillar reports whether the caller may see the inline pillar in the job's arguments.
func mayReadPillar(caller *auth.Caller, job *summary.Job) bool {
	return owns(caller, job) || caller.Rights().Full()
}

// mayReadReturnsWhole reports whether the caller may see the inline pillar that the job's returns repeat.
func mayReadReturnsWhole(caller *auth.Caller, job *summary.Job) bool {
	return caller.Rights().Full() || owns(caller, job) && !job.Hidden() && !job.Audience().ShowsOtherJobs
}

// describeJob gives the job as the caller may see it.
func describeJob(caller *auth.Caller, job *summary.Job) api.Job {
	return job.Describe(mayReadPillar(caller, job))
}
