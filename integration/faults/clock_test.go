package faults_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
)

func TestTheMastersClockSteps(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{
		Minions: 2, Simulator: true, Files: map[string]string{"srv/salt/top.sls": "base: {'*': [app]}"},
		MasterConfig: "{token_expire: 43200, timeout: 1, gather_job_timeout: 1}",
		Gateway:      lab.GatewayOptions{Args: []string{"--reconcile-every", "200ms"}},
	})
	admin := login(t, l.Gateway, "admin")
	keyed := attempt{way: v1Async, mark: newMark()}
	repeat := func() answer {
		return admin.try(keyed.route, fmt.Sprintf(keyed.body, keyed.mark), "Idempotency-Key: one")
	}
	keyed.answer = repeat()

	attempts := []attempt{keyed}
	for i, step := range []time.Duration{6 * time.Hour, -6 * time.Hour, -6 * time.Hour, 6 * time.Hour} {
		running := admin.attempt(v1Slow)
		l.Sim.StepClock(step)
		attempts = append(attempts, running, admin.attempt(v1Wait), admin.attempt(dialectWait))
		if again := repeat(); again.jid() != keyed.jid() {
			t.Errorf("after a step of %v, a repeated key gave %v", step, again)
		}
		admin.awaitRest()
		if i < 2 { // After the step back, the newest highstate is not the one with the latest time.
			wantCompliance(admin, l, []api.Compliance{api.ComplianceCompliant, api.ComplianceFailed}[i])
		}
		wantSilenceJudged(admin, l)
	}
	published, trail := readLedger(t, l.Master), auditedJobs(admin)
	for _, a := range attempts {
		if !a.ok() {
			t.Errorf("%s got %v", a.route, a.answer)
		}
		published.judge(t, a)
		checkTrail(t, a, published[a.mark], trail[a.mark])
	}
	checkHistory(admin, published)

	// A step past a login's end is the end of that login, for reads too.
	l.Sim.StepClock(13 * time.Hour)
	if a := admin.attempt(v1Async); a.Status != http.StatusUnauthorized {
		t.Errorf("a login that the master counts as expired got %v", a.answer)
	}
	lab.Eventually(t, "the login to end", func() bool {
		return admin.try("GET /api/v1/jobs", "").Status == http.StatusUnauthorized
	})
	login(t, l.Gateway, "admin").awaitRecovery()
}

func wantCompliance(c caller, l *lab.Lab, want api.Compliance) {
	state := map[api.Compliance]string{api.ComplianceCompliant: "succeed", api.ComplianceFailed: "fail"}[want]
	lab.Check(c.t, l.WriteFile("srv/salt/app.sls", "one: test."+state+"_without_changes"))
	jid := must[api.Job](c, "POST /api/v1/jobs", `{"fun": "state.apply", "tgt": "web1", "wait": true}`).JID
	last := must[api.Minion](c, "GET /api/v1/minions/web1", "").LastHighstate
	if last == nil || last.JID != jid || last.Status != want {
		c.t.Errorf("the last highstate is %+v, want job %s, %s", last, jid, want)
	}
}

func wantSilenceJudged(c caller, l *lab.Lab) {
	lab.Check(c.t, l.StopMinion("db1"))
	job := must[api.Job](c, "POST /api/v1/jobs", `{"fun": "test.ping", "tgt": "db1", "wait": true}`)
	if job.Status != api.JobIncomplete {
		c.t.Errorf("a job on a silent minion is %s", job.Status)
	}
	lab.Check(c.t, l.RestartMinion(c.t.Context(), "db1"))
}
