package summary

import "github.com/saltgate/saltgate/normalize"

// Audience is what decides who may hear a job's events.
type Audience struct {
	// Owner is empty if it is not known.
	Owner string
	// ShowsOtherJobs says that the result holds other jobs, whose inline pillar is not the owner's to see.
	ShowsOtherJobs bool
	// Internal says that the result may be saltgate's own reading of files, keys or grains.
	// The right to read jobs does not extend to that.
	Internal bool
}

// Audience gives the audience of a job that lists show.
func (j *Job) Audience() Audience {
	return Audience{Owner: j.Load.User, ShowsOtherJobs: j.Load.ShowsOtherJobs()}
}

// Masked gives one of the job's returns without the inline pillar that it may repeat.
func (j *Job) Masked(ret normalize.Return) normalize.Return {
	_, hasInlinePillar := normalize.MaskPillar(j.Load.Arg)
	if hasInlinePillar || j.Load.ShowsOtherJobs() {
		ret.Value, _ = normalize.MaskPillar(ret.Value)
	}
	return ret
}
