package summary

import "github.com/saltgate/saltgate/normalize"

// Audience is what decides who may hear a job's events.
type Audience struct {
	// Owner is empty if saltgate did not send the job, or has not had the master's acknowledgement yet.
	// User is the name that the master records.
	Owner, User string
	Secrecy     normalize.Secrecy
	// ShowsOtherJobs says that the result holds other jobs, whose inline pillar and secrets are not the owner's to see.
	ShowsOtherJobs bool
	// Internal says that the result may be saltgate's own reading of files, keys or grains.
	// The right to read jobs does not extend to that.
	Internal bool
}

// Audience gives the audience of a job that lists show.
func (j *Job) Audience() Audience {
	return Audience{
		Owner: j.Load.Owner, User: j.Load.User, Secrecy: j.Load.Secrecy(), ShowsOtherJobs: j.Load.ShowsOtherJobs(),
	}
}

// Masked gives one of the job's returns without the inline pillar that it may repeat, or other jobs' secrets.
func (j *Job) Masked(ret normalize.Return) normalize.Return {
	_, hasInlinePillar := normalize.MaskPillar(j.Load.Arg)
	if hasInlinePillar || j.Load.ShowsOtherJobs() {
		ret.Value = normalize.MaskForOthers(ret.Value)
	}
	return ret
}

// ForAnybody gives one of the job's returns as all who may read the job may see it.
func (j *Job) ForAnybody(ret normalize.Return) normalize.Return {
	if j.Load.Secrecy() != normalize.NotSecret && !ret.Lost {
		ret.Value = j.Load.Withhold(ret.Value)
	}
	return j.Masked(ret)
}
