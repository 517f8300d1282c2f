//go:build salt

package integration_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/internal/salt/release"
	"github.com/saltgate/saltgate/openapi/client"
)

// The ids that Salt gives web1's two resources.
const dummy1, dummy2 = "dummy-0000001", "dummy-0000002"

// scriptedModule gives the resources two functions whose outcome a test chooses.
const scriptedModule = `
import time

def fail_on(chosen: str) -> dict:
    return {"result": __resource__["id"] != chosen}

def sleep_on(chosen: str, seconds: int) -> bool:
    time.sleep(seconds if __resource__["id"] == chosen else 0)
    return True
`

// shortIDs lets a test write d1 and d2 for the resources.
var shortIDs = strings.NewReplacer("d1", dummy1, "d2", dummy2).Replace

// startResourceLab starts web1, which has two resources, and db1. Only the newest series has resources.
func startResourceLab(t *testing.T) *lab.Lab {
	t.Helper()
	l := lab.Start(t, lab.Options{
		Release: release.Newest.String(), Minions: 2,
		MasterConfig: fmt.Sprintf("timeout: 1\ngather_job_timeout: %d", gatherSeconds()),
		Files: map[string]string{
			"web1/minion.d/resources.conf": "resource_types: [dummy]\ndummy_resource_count: 2\n" +
				"module_dirs: [$ROOT/ext]\n",
			"ext/resources/dummy/modules/scripted.py": scriptedModule,
			"srv/salt/fine.sls":                       "fine:\n  test.succeed_without_changes\n",
		},
	})
	lab.Eventually(t, "the resources to be registered", func() bool {
		return strings.Contains(string(jobsAs(t, l, "admin").get("/resources").Body), dummy2)
	})
	return l
}

func TestJobsOnResourcesAndInBatches(t *testing.T) {
	t.Parallel()
	l := startResourceLab(t)
	t.Run("verdicts", func(t *testing.T) { testResourceVerdicts(t, l) })
	t.Run("slow and killed jobs", func(t *testing.T) { testSlowResources(t, l) })
	t.Run("rollouts", func(t *testing.T) { testResourceRollouts(t, l) })
	t.Run("batches", func(t *testing.T) { testSaltBatches(t, l) })
	t.Run("a backfill gives the same verdicts", func(t *testing.T) { testBackfillAgrees(t, l) })
	t.Run("the resources of a minion that is down", func(t *testing.T) {
		c := jobsAs(t, l, "admin")
		lab.Check(t, l.StopMinion("web1"))
		job := c.submit(`{"tgt": "T@dummy or db1", "tgt_type": "compound", "fun": "test.ping", "wait": true}`)
		c.verdict(job, shortIDs("incomplete db1:succeeded d1:no_response d2:no_response"))
		lab.Check(t, l.RestartMinion(t.Context(), "web1"))
		c.verdict(c.rerun(job.JID, "silent"), shortIDs("succeeded d1:succeeded d2:succeeded"))
	})
}

func testResourceVerdicts(t *testing.T, l *lab.Lab) {
	c := jobsAs(t, l, "admin")
	// These take a round of probes, so they run side by side with the rest.
	state := c.submit(`{"tgt": "web*", "fun": "state.apply", "arg": ["fine"]}`)
	_, err := l.Command(t.Context(), "salt", "--async", "web1,db1", "test.echo", "comma")
	lab.Check(t, err)

	ping := c.submit(`{"tgt": "web*", "fun": "test.ping", "wait": true}`)
	c.verdict(ping, shortIDs("succeeded d1:succeeded d2:succeeded web1:succeeded"))
	wantJSON(t, "a resource's return, to a reader of all jobs", jobsAs(t, l, "viewer").returnOf(ping.JID, dummy1).Value,
		"true")

	job := c.submit(`{"tgt": "T@dummy", "tgt_type": "compound", "fun": "scripted.fail_on", "arg": [%q], "wait": true}`,
		dummy2)
	c.verdict(job, shortIDs("failed d1:succeeded d2:failed"))
	c.verdict(c.rerun(job.JID, "failed"), shortIDs("failed d2:failed"))
	wantProblem(t, jobsAs(t, l, "webops").get("/jobs/"+job.JID+"/returns/"+dummy1), api.NotFound, "no job")

	c.verdict(c.submit(`{"tgt": "web*", "fun": "saltutil.sync_grains", "wait": true}`), "succeeded web1:succeeded")
	c.verdict(c.submit(`{"tgt": "web*", "fun": ["test.ping", "test.version"], "wait": true}`),
		"succeeded web1:succeeded")

	c.verdict(c.ended(state.JID), shortIDs("failed d1:failed d2:failed web1:unknown"))
	wantJSON(t, "the failure of a function that a resource lacks",
		c.returnOf(state.JID, dummy1).Error.Kind, `"unknown_function"`)
	wantProblem(t, c.post("/jobs/"+state.JID+"/rerun", `{"on": "silent"}`), api.Conflict, "no recorded minions")

	comma := c.withArgument("comma")
	c.verdict(comma, "incomplete db1:no_response web1:no_response")
	wantProblem(t, c.post("/jobs/"+comma.JID+"/rerun", `{"on": "silent"}`), api.Conflict, "no recorded minions")

	admin := []string{"SALTGATE_URL=" + l.Gateway.URL, "SALTGATE_TOKEN=" + c.Token}
	printed, status := saltgate(t, admin, "run", "-C", "T@dummy", "scripted.fail_on", dummy1)
	if status != 1 || !strings.Contains(printed, dummy1+": failed") ||
		!strings.Contains(printed, "1 succeeded, 1 failed") {
		t.Errorf("saltgate run ended with %d and\n%s", status, printed)
	}
}

func testSlowResources(t *testing.T, l *lab.Lab) {
	c, long := jobsAs(t, l, "admin"), gatherSeconds()+6
	alone := c.submit(`{"tgt": %q, "fun": "test.sleep", "arg": [%d]}`, dummy1, long)
	// In these two, the first process to end takes the others out of find_job's sight.
	resource := c.submit(`{"tgt": "T@dummy", "tgt_type": "compound", "fun": "scripted.sleep_on", "arg": [%q, %d]}`,
		dummy2, long)
	minion := c.submit(`{"tgt": "web*", "fun": "cmd.run", "arg": ["sleep %d"]}`, long)

	killed := c.submit(`{"tgt": %q, "fun": "test.sleep", "arg": [600]}`, dummy2)
	lab.Eventually(t, "the start of the job", func() bool {
		found := c.submit(`{"fun": "saltutil.find_job", "arg": [%q], "tgt": "web1", "wait": true}`, killed.JID)
		return strings.Contains(string(found.Returns.Items[0].Value), killed.JID)
	})
	reply, err := c.KillJobWithResponse(t.Context(), killed.JID)
	lab.Check(t, err)
	c.verdict(c.ended(answered(t, reply.JSON202, reply.Body).JID), "succeeded web1:succeeded")
	c.verdict(c.ended(killed.JID), shortIDs("killed d2:killed"))

	c.verdict(c.ended(alone.JID), shortIDs("succeeded d1:succeeded"))
	c.verdict(c.ended(resource.JID), shortIDs("succeeded d1:succeeded d2:succeeded"))
	c.verdict(c.ended(minion.JID), shortIDs("failed d1:failed d2:failed web1:succeeded"))
}

func testResourceRollouts(t *testing.T, l *lab.Lab) {
	r := rolloutsOf(t, l, "admin")
	for _, c := range []struct{ request, outline string }{
		{`"tgt": "web*", "fun": "test.echo", "arg": ["x"]`, "succeeded d1+d2:succeeded web1:succeeded []"},
		{`"tgt": "web1", "fun": "test.echo", "arg": ["x"]`, "succeeded web1:succeeded []"},
		{`"tgt": "T@dummy", "tgt_type": "compound", "fun": "test.echo", "arg": ["x"]`, "succeeded d1+d2:succeeded []"},
		{`"tgt": "web*", "fun": "saltutil.sync_grains"`, "succeeded web1:succeeded []"},
		{`"tgt": "web*", "fun": "state.apply", "arg": ["fine"]`, "failed web1:succeeded d1+d2:failed []"},
	} {
		rollout := r.call("POST", "", `{"batch_size": 2, "wait": true, `+c.request+`}`)
		r.want(rollout, shortIDs(c.outline))
		for _, wave := range rollout.Waves {
			var returned []string
			for _, ret := range jobsAs(t, l, "admin").returns(*wave.JID) {
				returned = append(returned, ret.Minion)
			}
			wantSameJSON(t, "those that ran a wave", returned, wave.Minions)
		}
	}
}

func testSaltBatches(t *testing.T, l *lab.Lab) {
	c := jobsAs(t, l, "admin")
	// The pause is longer than a round of probes, and the first verdict must be the last.
	paused, typed := uniqueWord(), make(chan error, 1)
	go func() {
		pause := fmt.Sprint(gatherSeconds() + 4)
		_, err := l.Command(t.Context(), "salt", "-b", "1", "--batch-wait", pause,
			"-G", "env:prod", "test.echo", paused)
		typed <- err
	}()
	job := c.withArgument(paused)
	c.verdict(job, "succeeded db1:succeeded web1:succeeded")
	wantJSON(t, "the batch's target", []any{job.Tgt, job.TgtType}, `["env:prod",null]`)
	lab.Check(t, <-typed)

	async := uniqueWord()
	_, err := l.Command(t.Context(), "salt", "-b", "1", "--async", "web*", "test.echo", async)
	lab.Check(t, err)
	job = c.withArgument(async)
	// The first return can overtake the event that calls this job a batch.
	lab.Eventually(t, "the last wave", func() bool { return c.job(job.JID).Counts.Succeeded == 3 })
	c.verdict(c.ended(job.JID), shortIDs("succeeded d1:succeeded d2:succeeded web1:succeeded"))

	halted := uniqueWord()
	_, err = l.Command(t.Context(), "salt", "-b", "1", "--failhard", "-L", "web1,db1", "test.exception", halted)
	if err == nil {
		t.Error("the batch did not fail")
	}
	job = c.withArgument(halted)
	wantJSON(t, "a halted batch", []any{job.Tgt, job.TgtType, job.Counts.Failed, job.Counts.NoResponse},
		`["web1,db1","list",1,1]`)
}

// testBackfillAgrees compares each job so far with what a new gateway reads of it in the job cache.
func testBackfillAgrees(t *testing.T, l *lab.Lab) {
	gateway, err := l.StartGateway(t.Context(), lab.GatewayOptions{})
	lab.Check(t, err)
	defer gateway.Close()
	heard, read := jobsAs(t, l, "admin"), jobsAPI{gateway.Login(t, "admin"), t}
	for _, jid := range heard.jids(client.ListJobsParams{}) {
		want, got := heard.ended(jid), read.ended(jid)
		wantSameJSON(t, *want.Fun+" on "+*want.Tgt, []any{got.Status, got.Counts, got.Tgt},
			[]any{want.Status, want.Counts, want.Tgt})
	}
}
