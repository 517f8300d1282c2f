package integration_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/openapi/client"
)

// gatherSeconds is how long minions get to say that they are working. Real ones need longer on a busy machine.
func gatherSeconds() int {
	if lab.RealSalt() {
		return 8
	}
	return 1
}

func TestJobLifecycle(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{Minions: 2, MasterConfig: fmt.Sprintf(
		"timeout: 1\ngather_job_timeout: %d\nmax_event_size: 20000\n"+
			"netapi_enable_clients: [local, local_async, runner]",
		gatherSeconds())})

	t.Run("a client that is not enabled", func(t *testing.T) {
		c := jobsAs(t, l, "admin")
		wantProblem(t, c.post("/jobs", `{"kind": "wheel", "fun": "key.list_all", "wait": true}`),
			api.ClientDisabled, "netapi_enable_clients")
		wantProblem(t, c.post("/jobs", `{"kind": "runner", "fun": "test.arg"}`), api.ClientDisabled, "'runner_async'")
	})
	t.Run("a trimmed value is fetched whole", func(t *testing.T) {
		c, long := jobsAs(t, l, "admin"), strings.Repeat("x", 30_000)
		job := c.submit(`{"fun": "test.echo", "arg": [%q], "tgt": "web1", "wait": true}`, long)
		if ret := job.Returns.Items[0]; ret.Truncated || string(ret.Value) != `"`+long+`"` {
			t.Errorf("the value is %.50s", ret.Value)
		}
		wantJSON(t, "the argument", c.job(job.JID).Arg, `["`+long+`"]`)
	})
	t.Run("kill", func(t *testing.T) {
		c := jobsAs(t, l, "admin")
		job := c.submit(`{"fun": "test.sleep", "arg": [600], "tgt": "web1"}`)
		lab.Eventually(t, "the start of the job", func() bool {
			found := c.submit(`{"fun": "saltutil.find_job", "arg": [%q], "tgt": "web1", "wait": true}`, job.JID)
			return strings.Contains(string(found.Returns.Items[0].Value), job.JID)
		})
		c.verdict(c.job(job.JID), "running web1:pending")
		wantProblem(t, c.post("/jobs/"+job.JID+"/rerun", `{"on": "all"}`), api.Conflict, "still running")
		wantProblem(t, jobsAs(t, l, "viewer").post("/jobs/"+job.JID+"/kill", ""), api.Forbidden, "")
		reply, err := c.KillJobWithResponse(t.Context(), job.JID)
		lab.Check(t, err)
		c.verdict(c.ended(answered(t, reply.JSON202, reply.Body).JID), "succeeded web1:succeeded")
		c.verdict(c.ended(job.JID), "killed web1:killed")
		wantProblem(t, c.post("/jobs/"+job.JID+"/kill", ""), api.Conflict, "not running")
	})
	t.Run("a working minion keeps the job open, and a silent one is rerun", func(t *testing.T) {
		c := jobsAs(t, l, "admin")
		lab.Check(t, l.StopMinion("db1"))
		slow := c.submit(`{"fun": "test.sleep", "arg": [%d], "tgt": "*"}`, gatherSeconds()+3)
		job := c.submit(`{"fun": "test.exception", "arg": ["boom"], "tgt": "*", "wait": true,
			"metadata": {"a": 1, "typed_target": "*"}}`)
		c.verdict(job, "failed db1:no_response web1:failed")
		c.verdict(c.ended(slow.JID), "incomplete db1:no_response web1:succeeded")

		lab.Check(t, l.RestartMinion(t.Context(), "db1"))
		c.verdict(c.rerun(job.JID, "silent"), "failed db1:failed")
		c.verdict(c.rerun(job.JID, "failed"), "failed web1:failed")
		c.verdict(c.rerun(job.JID, "failed_or_silent"), "failed db1:failed web1:failed")
		wantJSON(t, "the reruns on offer", decode[api.JobActions](t, c.get("/jobs/"+job.JID+"/actions")).Rerun,
			`[{"on":"failed","minions":1},{"on":"silent","minions":1},{"on":"failed_or_silent","minions":2},`+
				`{"on":"all","minions":2}]`)
		again := c.rerun(job.JID, "all")
		wantJSON(t, "the rerun", []any{again.Arg, again.Tgt, again.TgtType, again.Metadata},
			`[["boom"],"db1,web1","list",{"a":1}]`)
		wantProblem(t, c.post("/jobs/"+slow.JID+"/rerun", `{"on": "failed"}`), api.Conflict, "no recorded minions")
		wantProblem(t, c.post("/jobs/"+slow.JID+"/rerun", `{"on": "some"}`),
			api.InvalidRequest, "must be all, failed, silent")
	})
	t.Run("a master that is down", func(t *testing.T) {
		c := jobsAs(t, l, "admin")
		before := c.submit(`{"fun": "test.ping", "tgt": "web1", "wait": true}`)
		lab.Check(t, l.Stop())
		wantProblem(t, c.post("/jobs", `{"fun": "test.ping", "tgt": "*"}`, "Idempotency-Key: retried"),
			api.MasterUnavailable, "")
		c.verdict(c.job(before.JID), "succeeded web1:succeeded")
		lab.Check(t, l.Restart(t.Context()))
		lab.Eventually(t, "the reconnection", l.Gateway.Ready)
		c.verdict(c.submitOnce(new("retried"), `{"fun": "test.ping", "tgt": "*", "wait": true}`),
			"succeeded db1:succeeded web1:succeeded")
	})
}

func TestJobIdempotencyKey(t *testing.T) {
	l := lab.Shared(t)
	c, key := jobsAs(t, l, "admin"), uniqueWord()
	body := fmt.Sprintf(`{"fun": "test.arg_clean", "kwarg": {"a": 1, "b": 2}, "tgt": "web1", "metadata": {"run": %q}}`,
		key)
	answers := make([]lab.Response, 8)
	var requests sync.WaitGroup
	for i := range answers {
		requests.Go(func() { answers[i] = c.post("/jobs", body, "Idempotency-Key: "+key) })
	}
	requests.Wait()
	jids := c.jids(client.ListJobsParams{Metadata: &[]string{"run=" + key}})
	for _, answer := range answers {
		var job client.Job
		err := json.Unmarshal(answer.Body, &job)
		if err != nil || answer.Status != http.StatusAccepted || len(jids) != 1 || job.JID != jids[0] {
			t.Fatalf("the jobs are %q, and an answer is %s", jids, answer.Body)
		}
	}
	again := c.submitOnce(&key, "%s", strings.Replace(body, `{"a": 1, "b": 2}`, `{"b": 2, "a": 1}, "wait": true`, 1))
	wantSameJSON(t, "a repeat", []any{again.JID, again.Metadata, len(again.Returns.Items)},
		[]any{jids[0], map[string]string{"run": key}, 1})
	wantProblem(t, c.post("/jobs", strings.Replace(body, "web1", "*", 1), "Idempotency-Key: "+key),
		api.Conflict, "different job")
	if other := jobsAs(t, l, "webops").submitOnce(&key, "%s", body); other.JID == jids[0] {
		t.Error("two users share a key")
	}
}
