package tracker_test

import (
	"time"

	"github.com/saltgate/saltgate/internal/jobs/jobstest"
	"github.com/saltgate/saltgate/internal/jobs/tracker"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// advance moves a job on as if it were so much later.
func advance(r *jobstest.Rig, jid string, by time.Duration) tracker.Need {
	r.Until(func() bool { return !r.Tracker.AwaitsResources(jid) })
	return r.Tracker.Advance(jid, time.Now().Add(by))
}

// publishOn announces a job, and waits until it knows the fleet's resources.
func publishOn(r *jobstest.Rig, fun string, ids ...string) string {
	jid := r.NewJID()
	r.Fire("salt/job/"+jid+"/new",
		"fun", fun, "arg", []any{}, "tgt", "*", "tgt_type", "glob", "minions", value.FromStrings(ids))
	advance(r, jid, 0)
	return jid
}

// endRound ends a round of probes, in which web1 has given these answers.
func endRound(r *jobstest.Rig, jid, fun string, answers ...any) {
	for _, answer := range answers {
		r.Answer(r.NewJID(), "web1", answer, "fun", fun, "fun_args", normalize.FindProcessArguments(jid))
	}
	r.Tracker.EndRound(jid)
}
