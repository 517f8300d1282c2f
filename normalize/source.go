package normalize

import (
	"strings"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/value"
)

// reactorUser is the user of the reactor's runner and wheel jobs.
const reactorUser = "Reactor"

// Source gives what started the job as far as its load tells, or "".
func (l Load) Source() api.JobSource {
	switch {
	case l.Origin != "":
		return l.Origin
	case l.Schedule != "":
		return api.SourceSchedule
	case l.fromSaltCall():
		return api.SourceSaltCall
	case l.BatchTotal > 0:
		return api.SourceCLI
	case l.Kind == api.KindLocal || l.Housekeeping():
		return ""
	}
	_, keywords := l.Arguments()
	switch {
	case l.User == reactorUser:
		return api.SourceReactor
	case keywords.Has("__pub_user") || keywords.Has("__orchestration_jid__"):
		return api.SourceOrchestration
	case l.Kind == api.KindRunner && LocalAccount(l.User):
		return api.SourceCLI
	}
	return ""
}

// LocalAccount reports whether a job's user is one under which Salt's own commands usually run.
func LocalAccount(user string) bool {
	return user == "root" || user == "salt" || strings.HasPrefix(user, "sudo_")
}

// publisher tells Salt's clients apart by the keywords that each leaves in a stored load. No event has them.
func publisher(kwargs *value.Map) api.JobSource {
	switch {
	case kwargs.Has("client"):
		return api.SourceAPI
	case kwargs.Has("show_jid") && kwargs.Has("show_timeout"):
		return api.SourceCLI
	case kwargs.Has("token") && !kwargs.Has("delimiter"): // The salt command always gives a delimiter.
		return api.SourceAPI
	case kwargs.Has("__sls__") && kwargs.Has("state"):
		return api.SourceReactor
	case kwargs.Has("expect_minions") && !kwargs.Has("delimiter"):
		return api.SourceOrchestration
	}
	return ""
}

// KnownOnlyAtItsEnd reports whether the master first heard of the job with its result, so that its jid is not its start.
func (l Load) KnownOnlyAtItsEnd() bool { return l.Schedule != "" || l.fromSaltCall() }
