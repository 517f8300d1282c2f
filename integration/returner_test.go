package integration_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
	rt "github.com/saltgate/saltgate/internal/salt/jobcache/jobcachetest"
	"github.com/saltgate/saltgate/normalize/value"
)

// compareWithTruth reads the recording's jobs through v1 once they are over, and gives what the answers do not know.
func compareWithTruth(t *testing.T, c *lab.Client, recording *rt.Recording) rt.Losses {
	t.Helper()
	losses := rt.Losses{}
	listing := string(c.Do("GET", "/api/v1/jobs?limit=200&housekeeping=true", "").Body)
	for step, jid := range recording.JIDs.Named() {
		var job api.Job
		lab.Eventually(t, "the end of "+step, func() bool {
			reply, err := c.GetJobWithResponse(t.Context(), value.Str(jid), nil)
			lab.Check(t, err)
			job = api.Job{}
			return reply.JSON200 == nil || json.Unmarshal(reply.Body, &job) == nil && job.Status != api.JobRunning
		})
		if job.JID == "" {
			t.Logf("v1 lacks the job of %s, %s", step, jid)
			losses[rt.LostJob]++
			continue
		}
		reply, err := c.ListReturnsWithResponse(t.Context(), job.JID, nil)
		lab.Check(t, err)
		var returns api.ReturnList
		lab.Check(t, json.Unmarshal(reply.Body, &returns))
		recording.Compare(t, step, job, returns.Items, losses)
		if !strings.Contains(listing, job.JID) {
			t.Errorf("%s is not listed", step)
		}
		parent := job.ParentJID
		if strings.HasPrefix(step, "orch/") && parent != nil && *parent != recording.JIDs.Text("orch") {
			t.Errorf("the parent of %s is %s", step, *parent)
		}
	}
	return losses
}

// checkReturner runs saltgate returner check, and wants these texts in what it prints.
func checkReturner(t *testing.T, configDir string, succeeds bool, texts ...string) {
	t.Helper()
	cmd, err := lab.Saltgate(t.Context(), "returner", "check", "--master-config", configDir)
	lab.Check(t, err)
	out, err := cmd.CombinedOutput()
	t.Logf("returner check:\n%s", out)
	for _, text := range texts {
		if !strings.Contains(strings.Join(strings.Fields(string(out)), " "), text) || (err == nil) != succeeds {
			t.Errorf("it ended with %v, and should say %q", err, text)
		}
	}
}

func TestHistoryHasAJobAsSoonAsItIsPublished(t *testing.T) {
	l := lab.Shared(t)
	admin := apiLogin(t, l.Gateway, "admin")
	for i := range 5 {
		low := fmt.Sprintf(`{"client": "local_async", "tgt": "db1", "fun": "test.echo", "arg": ["at once"], `+
			`"metadata": {"at-once": %d}}`, i)
		sent := admin.run(low, `["<object>"]`)
		jid := rt.Maps(sent.Get("return"))[0].Text("jid")
		apiExpect(t, admin.send("GET", "/jobs", ""), 200,
			`{"return": [{"`+jid+`": {"Function": "test.echo", "<more>": true}, "<more>": true}]}`)
		apiExpect(t, admin.send("GET", "/jobs/"+jid, ""), 200,
			`{"info": [{"Minions": ["db1"], "User": "admin", "<more>": true}], "return": ["<object>"]}`)
	}
}

func TestHistoryHasAReturnAsSoonAsItIsAnswered(t *testing.T) {
	admin := apiLogin(t, lab.Shared(t).Gateway, "admin")
	for i := range 5 {
		text := fmt.Sprint("answered-", i)
		low := `{"client": "local", "tgt": "db1", "fun": "test.echo", "arg": ["` + text + `"], ` +
			`"metadata": {"is": "` + text + `"}}`
		admin.run(low, `[{"db1": "`+text+`"}]`)
		reply := admin.send("POST", "/", `{"client": "runner", "fun": "jobs.last_run", "metadata": {"is": "`+text+`"}}`)
		if !strings.Contains(string(reply.Body), `"return": "`+text+`"`) {
			t.Errorf("the last run is %s", reply.Body)
		}
	}
}

func TestHistoryKeepsSecrets(t *testing.T) {
	l := lab.Shared(t)
	admin, viewer := apiLogin(t, l.Gateway, "admin"), apiLogin(t, l.Gateway, "viewer")
	const low = `{"client": "local_async", "tgt": "db1", "fun": "test.arg", ` +
		`"kwarg": {"password": "hunter-two", "pillar": {"k": "inline-value"}}}`
	sent := admin.run(low, `["<object>"]`)
	jid := rt.Maps(sent.Get("return"))[0].Text("jid")
	lab.Eventually(t, "the return", func() bool {
		return strings.Contains(string(admin.send("GET", "/jobs/"+jid, "").Body), "retcode")
	})
	for _, lowstate := range []string{
		`"fun": "jobs.list_jobs"`,
		`"fun": "jobs.list_jobs_filter", "count": 5`,
		`"fun": "jobs.list_job", "jid": "` + jid + `"`,
		`"fun": "jobs.lookup_jid", "jid": "` + jid + `"`,
		`"fun": "jobs.print_job", "jid": "` + jid + `", "ext_source": "local_cache"`,
	} {
		for user, s := range map[string]apiSession{"admin": admin, "viewer": viewer} {
			body := string(s.send("POST", "/", `{"client": "runner", `+lowstate+`}`).Body)
			if strings.Contains(body, "hunter-two") || !strings.Contains(body, "password") ||
				strings.Contains(body, "inline-value") != (user == "admin") {
				t.Errorf("%s as %s: %.2000s", lowstate, user, body)
			}
		}
	}
	apiRefused(t, apiLogin(t, l.Gateway, "webops").send("GET", "/jobs/"+jid, ""), 401, "")
}
