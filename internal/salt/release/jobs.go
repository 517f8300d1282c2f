package release

// WrapsWheelCalls reports whether the master runs a wheel call as two jobs: the caller's, which no job cache stores,
// and an inner one, which is stored.
func (r Release) WrapsWheelCalls() bool { return !r.since(Release{3008, 0}) }

// RunsJobsOnResources reports whether the master expects returns from the resources that its minions manage.
func (r Release) RunsJobsOnResources() bool { return r.since(Release{3008, 0}) }

// FiresStartEvents reports whether a minion says that it has begun a job, if the job asks for that.
func (r Release) FiresStartEvents() bool { return r.since(Release{3008, 0}) }
