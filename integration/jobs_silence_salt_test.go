//go:build salt

package integration_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/internal/salt/salttest"
	"github.com/saltgate/saltgate/openapi/client"
)

// failWhileFull makes a copy of local_cache fail as it does on a full disk, while the lab has the file "full".
const failWhileFull = `

store_return = returner


def returner(load):
    if os.path.exists("$ROOT/full"):
        raise OSError(28, "No space left on device")
    return store_return(load)
`

func addFailingCache(t *testing.T) func(*lab.Master) error {
	return func(m *lab.Master) error {
		const printSource = "import salt.returners.local_cache as m; print(open(m.__file__).read())"
		source, err := salttest.Python(t.Context(), "-c", printSource).Output()
		if err != nil {
			return err
		}
		return m.WriteFile("returners/local_cache.py", string(source)+failWhileFull)
	}
}

type silenceLab struct{ *lab.Lab }

func TestAMinionThatMayHaveRunAJobIsNotSilent(t *testing.T) {
	t.Parallel()
	l := silenceLab{lab.Start(t, lab.Options{
		Minions: 2, Release: "3008.7", Prepare: addFailingCache(t),
		MasterConfig: "timeout: 1\ngather_job_timeout: 5\nreturner_dirs: [$ROOT/returners]",
		Files:        map[string]string{"db1/minion.d/queue.conf": "process_count_max: 1"},
	})}
	t.Run("it is killed", l.killed)
	t.Run("it has a backlog", l.backlog)
	t.Run("it has reached its process_count_max", l.queueIsStuck)
	t.Run("the master has not cached its grains", l.uncached)
	t.Run("the master cannot store its return", l.unstored)
	t.Run("it dies while it works", l.dies)
	t.Run("the master restarts", l.masterRestarts)
}

// started submits a job, and waits until a minion has begun it.
func (l silenceLab) started(t *testing.T, c jobsAPI, body string) string {
	t.Helper()
	raw := listenTo(t, l.Gateway, c.Client, "type=raw")
	jid := c.submit("%s", body).JID
	raw.until("salt/job/" + jid + "/start/")
	return jid
}

func (l silenceLab) killed(t *testing.T) {
	c := jobsAs(t, l.Lab, "admin")
	jid := l.started(t, c, `{"tgt": "web1", "fun": "test.sleep", "arg": [600]}`)
	c.post("/jobs/"+jid+"/kill", "")
	job := c.ended(jid)
	c.verdict(job, "killed web1:killed")
	if orZero(job.KilledBy) != "admin" || job.KilledAt == nil || job.Counts.Killed != 1 || job.Counts.NoResponse != 0 {
		t.Errorf("the job does not say who killed it, and when: %+v", job)
	}
	wantProblem(t, c.post("/jobs/"+jid+"/rerun", `{"on": "silent"}`), api.Conflict, "")

	jid = l.started(t, c, `{"tgt": "web1", "fun": "test.sleep", "arg": [600]}`)
	typeSalt(t, l.Lab, "web1", "saltutil.term_all_jobs")
	c.verdict(c.ended(jid), "killed web1:killed")
}

func (l silenceLab) backlog(t *testing.T) {
	c := jobsAs(t, l.Lab, "admin")
	ends := listenTo(t, l.Gateway, c.Client, "type=job_ended")
	const jobs = 10
	for range jobs { // Together they take twice the time after which a minion that says nothing is given up.
		c.submit(`{"tgt": "db1", "fun": "test.sleep", "arg": [1]}`)
	}
	for range jobs {
		if job := ends.next().Job; job.Status != api.JobSucceeded {
			t.Fatalf("job %s ended as %s, while its minion was answering earlier ones", job.JID, job.Status)
		}
	}
}

func (l silenceLab) queueIsStuck(t *testing.T) {
	c := jobsAs(t, l.Lab, "admin")
	gate := l.Path("gate")
	first := l.started(t, c, `{"tgt": "db1", "fun": "cmd.run", "arg": ["until [ -e `+gate+` ]; do sleep 0.2; done"]}`)
	second := c.submit(`{"tgt": "db1", "fun": "test.true"}`).JID
	for _, jid := range []string{first, second} {
		c.verdict(c.ended(jid), "unknown db1:unknown")
		wantProblem(t, c.post("/jobs/"+jid+"/rerun", `{"on": "silent"}`), api.Conflict, "")
	}
	lab.Check(t, l.WriteFile("gate", ""))
	lab.Eventually(t, "the queued job to succeed", func() bool { return c.job(second).Status == "succeeded" })
}

func (l silenceLab) uncached(t *testing.T) {
	c := jobsAs(t, l.Lab, "admin")
	for _, bank := range []string{"grains", "pillar"} {
		lab.Check(t, os.Remove(l.Path("master/var/cache/salt/master/"+bank+"/web1.p")))
	}
	lab.Eventually(t, "the inventory to miss the grains", func() bool {
		return !strings.Contains(string(c.get("/minions/web1").Body), "saltversion")
	})
	const failsOnWeb = `{"tgt": %q, "tgt_type": "compound", "fun": "cmd.run", "wait": true,
		"arg": ["[ {{ grains.id }} = db1 ] || { sleep 2; false; }"], "kwarg": {"template": "jinja"}}`
	job := c.submit(failsOnWeb, "G@role:web or db1")
	wantJSON(t, "the verdict that the caller got", job.Status, `"failed"`)
	c.verdict(job, "failed db1:succeeded web1:failed")
	c.verdict(c.submit(failsOnWeb, "G@role:cache or db1"), "succeeded db1:succeeded")
}

func (l silenceLab) unstored(t *testing.T) {
	c := jobsAs(t, l.Lab, "admin")
	lab.Check(t, l.WriteFile("full", ""))
	apiLogin(t, l.Gateway, "admin").run(`{"client": "local", "tgt": "*", "fun": "test.echo", "arg": ["heard"]}`,
		`[{"db1": "heard", "web1": "heard"}]`)
	lab.Check(t, os.Remove(l.Path("full")))

	job := c.withArgument("heard")
	c.verdict(job, "unknown db1:unknown web1:unknown")
	if ret := c.returnOf(job.JID, "web1"); !job.Unconfirmed || !ret.Unconfirmed || string(ret.Value) != `"heard"` {
		t.Errorf("the return is not kept as unconfirmed: %+v", ret)
	}
	wantProblem(t, c.post("/jobs/"+job.JID+"/rerun", `{"on": "silent"}`), api.Conflict, "")
	apiRefused(t, c.Do("GET", "/readyz", ""), 503, "did not store")
	c.verdict(c.rerun(job.JID, "unknown"), "succeeded db1:succeeded web1:succeeded")
}

func (l silenceLab) dies(t *testing.T) {
	c := jobsAs(t, l.Lab, "admin")
	jid := l.started(t, c, `{"tgt": "web1", "fun": "test.sleep", "arg": [600]}`)
	lab.Check(t, l.StopMinion("web1"))
	c.verdict(c.ended(jid), "unknown web1:unknown")
	c.verdict(c.submit(`{"tgt": "web1", "fun": "test.true", "wait": true}`), "incomplete web1:no_response")

	var list client.JobList
	lab.Check(t, json.Unmarshal(c.get("/jobs?minion=web1&minion_status=unknown&fun=test.sleep").Body, &list))
	if len(list.Items) != 1 || list.Items[0].JID != jid {
		t.Errorf("minion_status should find job %s alone: %+v", jid, list.Items)
	}
}

func (l silenceLab) masterRestarts(t *testing.T) {
	c := jobsAs(t, l.Lab, "admin")
	jid := c.submit(`{"tgt": "web1", "fun": "test.true", "timeout": 5}`).JID
	lab.Check(t, l.Restart(t.Context()))
	c.verdict(c.ended(jid), "unknown web1:unknown")
}
