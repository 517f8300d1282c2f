package faults_test

import (
	"os"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/internal/salt/sim"
)

func TestTheJobCacheGoesAwayAndComesBack(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{
		Minions: 1, Simulator: true,
		Gateway: lab.GatewayOptions{Unready: true, Args: []string{"--reconcile-every", "200ms"}},
	})
	admin, cache := login(t, l.Gateway, "admin"), jobCache(l.Master)
	history := func() api.HistoryStatus { return must[api.HistoryStatus](admin, "GET /api/v1/stats/history", "") }
	lab.Eventually(t, "the gateway to be ready", l.Gateway.Ready)
	before := admin.attempt(v1Wait)
	// Only a job that a listing has had can expire by its absence from the next.
	for range 2 {
		last := history().ReconciledAt
		lab.Eventually(t, "a comparison", func() bool { return history().ReconciledAt.After(*last) })
	}

	l.Gateway.Stop()
	unheard, err := l.Sim.Salt(sim.Job{Tgt: "*", Fun: "test.ping"})
	lab.Check(t, err)
	lab.Check(t, os.Rename(cache, cache+".away"))
	lab.Check(t, os.WriteFile(cache, nil, 0o600)) // As with a mount that has failed, nothing can be read or made there.
	lab.Check(t, l.Gateway.Restart(t.Context()))
	lab.Eventually(t, "the fault to show", func() bool { return history().Error != nil })
	if l.Gateway.Ready() || history().Current {
		t.Error("the gateway is ready, or its history current, without a job cache")
	}
	if a := admin.try("GET /api/v1/jobs/"+unheard.JID, ""); !a.turnedAway() {
		t.Errorf("a job that only the cache has gave %v, want a 503", a)
	}
	if job := must[api.Job](admin, "GET /api/v1/jobs/"+before.jid(), ""); job.Status != api.JobSucceeded {
		t.Errorf("a job that was indexed is now %s", job.Status)
	}
	during := admin.attempt(v1Wait)
	if !during.ok() {
		t.Fatalf("a job got %v", during.answer)
	}

	lab.Check(t, os.Remove(cache))
	lab.Check(t, os.Rename(cache+".away", cache))
	lab.Eventually(t, "the gateway to be ready", l.Gateway.Ready)
	admin.awaitRest()
	for _, jid := range []string{before.jid(), unheard.JID, during.jid()} {
		if job := must[api.Job](admin, "GET /api/v1/jobs/"+jid, ""); job.Status != api.JobSucceeded {
			t.Errorf("job %s is %s", jid, job.Status)
		}
	}
}
