//go:build salt

package integration_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/openapi/client"
)

// The eauth auto admits anybody. dba may read db1's pillar, and not web1's.
const namesakes = `
keep_jobs_seconds: 0
external_auth:
  file:
    ^filename: $ROOT/users
    admin: ['.*', '@runner', '@wheel', '@jobs', '@events']
    ann: ['test.*', 'pillar.*']
    root: ['test.ping']
    viewer: ['@jobs']
    dba: ['@jobs', {db1: ['pillar.items']}]
  auto:
    ann: ['test.*']
`

type leakLab struct{ *lab.Lab }

func TestResultsReachOnlyThoseWhoMayReadThem(t *testing.T) {
	t.Parallel()
	l := leakLab{lab.Start(t, lab.Options{
		Minions: 2, MasterConfig: namesakes,
		Files: map[string]string{
			"users":              "admin:admin\nann:ann\nroot:root\nviewer:viewer\ndba:dba\n",
			"srv/pillar/top.sls": "base: {'*': [db]}",
			"srv/pillar/db.sls":  "db: {password: hunter2-{{ grains.id }}, same: on-both-minions}",
		},
		Gateway: lab.GatewayOptions{Args: []string{"--job-retention=9600h", "--reconcile-every=1s"}},
	})}
	t.Run("a namesake owns nothing", l.namesakes)
	t.Run("an overwritten load gives no job away", l.overwrittenLoad)
	t.Run("nocache", l.noCache)
	t.Run("pillar", l.pillar)
	t.Run("pillar in events", l.pillarInEvents)
	t.Run("pillar goes with the master's copy", l.pillarExpires)
}

func loginAs(t *testing.T, g *lab.Gateway, eauth, user string) jobsAPI {
	t.Helper()
	c := g.Anonymous(t)
	reply := c.Do("POST", "/api/v1/login", `{"username": "`+user+`", "password": "`+user+`", "eauth": "`+eauth+`"}`)
	var login api.Login
	lab.Check(t, json.Unmarshal(reply.Body, &login))
	if login.Token == "" {
		t.Fatalf("%s:%s cannot log in: %s", eauth, user, reply.Body)
	}
	c.Token = login.Token
	return jobsAPI{c, t}
}

func (l leakLab) as(t *testing.T, user string) jobsAPI { return loginAs(t, l.Gateway, "file", user) }

// lookUp runs a function of the jobs runner in the salt-api dialect.
func lookUp(c jobsAPI, fun, jid string) lab.Response {
	return c.Do("POST", "/", `{"client": "runner", "fun": "`+fun+`", "jid": "`+jid+`"}`, "X-Auth-Token: "+c.Token)
}

func wantText(t *testing.T, what string, reply lab.Response, text string, wanted bool) {
	t.Helper()
	if reply.Status != http.StatusOK || bytes.Contains(reply.Body, []byte(text)) != wanted {
		t.Errorf("%s: having %q should be %v: %d %.600s", what, text, wanted, reply.Status, reply.Body)
	}
}

func (l leakLab) namesakes(t *testing.T) {
	word := uniqueWord()
	typeSalt(t, l.Lab, "db1", "test.echo", word)
	typed := l.as(t, "admin").withArgument(word)
	root := l.as(t, "root")
	wantProblem(t, root.get("/jobs/"+typed.JID+"/returns"), api.NotFound, "")
	wantJSON(t, "the jobs of the eauth user root", root.jids(client.ListJobsParams{}), "null")

	ann, other := l.as(t, "ann"), loginAs(t, l.Gateway, "auto", "ann")
	annHears, otherHears := listenTo(t, l.Gateway, ann.Client, ""), listenTo(t, l.Gateway, other.Client, "")
	const echo = `{"tgt": "web1", "fun": "test.echo", "arg": [%q], "wait": true}`
	first, second := ann.submitOnce(new("key"), echo, "first"), other.submitOnce(new("key"), echo, "second")
	wantProblem(t, other.get("/jobs/"+first.JID), api.NotFound, "")
	wantSameJSON(t, "one ann's jobs", ann.jids(client.ListJobsParams{}), []string{first.JID})
	wantSameJSON(t, "the other's", other.jids(client.ListJobsParams{}), []string{second.JID})
	annHears.until("salt/job/" + first.JID + "/new")
	otherHears.until("job_started", second.JID)
	if strings.Contains(otherHears.text, first.JID) {
		t.Errorf("one ann heard the other's job:\n%s", otherHears.text)
	}

	rollout := rollouts{ann.Client, t}.call("POST", "", `{"tgt": "web1", "fun": "test.ping", "batch_size": "1"}`)
	wantJSON(t, "the rollout's user", rollout.User, `"ann"`)
	wantProblem(t, other.get("/rollouts/"+rollout.ID), api.NotFound, "")
	wantText(t, "the other's rollouts", other.get("/rollouts"), rollout.ID, false)
	wantText(t, "her own rollouts", ann.get("/rollouts"), rollout.ID, true)
}

const publishAgain = `
import sys, salt.client
client = salt.client.get_local_client(sys.argv[1] + "/master")
client.cmd_async("web1", "test.ping", jid=sys.argv[2], eauth="file", username="root", password="root")
`

func (l leakLab) overwrittenLoad(t *testing.T) {
	first := l.as(t, "admin").submit(`{"tgt": "web1", "fun": "test.echo", "arg": ["mine"], "wait": true}`)
	_, err := l.Python(t.Context(), publishAgain, l.ConfigDir, first.JID)
	lab.Check(t, err)
	rebuilt, err := l.StartGateway(t.Context(), lab.GatewayOptions{})
	lab.Check(t, err)
	defer rebuilt.Close()
	wantJSON(t, "the user in the stored load", loginAs(t, rebuilt, "file", "admin").job(first.JID).User, `"root"`)
	for _, g := range []*lab.Gateway{l.Gateway, rebuilt} {
		wantProblem(t, loginAs(t, g, "file", "root").get("/jobs/"+first.JID+"/returns"), api.NotFound, "")
	}
}

const publishUncached = `
import sys, salt.client
print(salt.client.get_local_client(sys.argv[1] + "/master").cmd_async("web1", "test.fib", [31], nocache=True))
`

func (l leakLab) noCache(t *testing.T) {
	const result = "1346269"
	admin, viewer := l.as(t, "admin"), l.as(t, "viewer")
	heard := listenTo(t, l.Gateway, viewer.Client, "")
	ann := apiLogin(t, l.Gateway, "ann")
	wantText(t, "the caller's own answer",
		ann.send("POST", "/", `{"client": "local", "tgt": "web1", "fun": "test.fib", "arg": [31], "nocache": true}`),
		result, true)
	printed, err := l.Python(t.Context(), publishUncached, l.ConfigDir)
	lab.Check(t, err)
	heard.until("job_ended", strings.TrimSpace(string(printed)))
	if strings.Contains(heard.text, result) {
		t.Errorf("@jobs heard a result that the master does not keep:\n%s", heard.text)
	}
	jids := admin.jids(client.ListJobsParams{Fun: new("test.fib")})
	wantSameJSON(t, "the number of jobs", len(jids), 2)
	for _, jid := range jids {
		admin.verdict(admin.job(jid), "succeeded web1:succeeded")
		wantText(t, "the stored returns", admin.get("/jobs/"+jid+"/returns"), result, false)
		wantText(t, "the salt-api history", lookUp(viewer, "jobs.list_job", jid), result, false)
	}
}

func (l leakLab) pillar(t *testing.T) {
	ann, viewer, dba := l.as(t, "ann"), l.as(t, "viewer"), l.as(t, "dba")
	job := ann.submit(`{"tgt": "*", "fun": "pillar.items", "wait": true}`)
	wantJSON(t, "the owner's answer", job.Returns.Items[0].Value,
		`{"db":{"password":"hunter2-db1","same":"on-both-minions"}}`)
	base := "/jobs/" + job.JID
	for _, path := range []string{base + "/returns", base + "/returns/db1", base + "/groups"} {
		wantText(t, "the owner's "+path, ann.get(path), "hunter2-db1", true)
		wantText(t, "the viewer's "+path, viewer.get(path), "on-both-minions", false)
		wantText(t, "the dba's "+path, dba.get(path), "hunter2-db1", true)
		wantText(t, "the dba's "+path, dba.get(path), "hunter2-web1", false)
	}
	if seen := viewer.returnOf(job.JID, "db1"); !seen.Withheld || seen.Status != "succeeded" {
		t.Errorf("the viewer should see the verdict, and that the value is withheld: %+v", seen)
	}
	for _, fun := range []string{"jobs.lookup_jid", "jobs.list_job", "jobs.print_job"} {
		wantText(t, "the viewer's "+fun, lookUp(viewer, fun, job.JID), "on-both-minions", false)
		wantText(t, "the dba's "+fun, lookUp(dba, fun, job.JID), "hunter2-db1", true)
	}

	// The master itself gives these to anybody with @jobs.
	wantProblem(t, viewer.post("/jobs", `{"kind": "runner", "fun": "jobs.lookup_jid", "arg": ["`+job.JID+`"]}`),
		api.Forbidden, "pillar or secrets")
	const listJob = `{"kind": "runner", "fun": "jobs.list_job", "arg": [%q], "wait": true}`
	wantText(t, "the viewer's own lookup", viewer.get("/jobs/"+viewer.submit(listJob, job.JID).JID+"/returns"),
		"on-both-minions", false)
	admins := l.as(t, "admin").submit(`{"kind": "runner", "fun": "jobs.lookup_jid", "arg": [%q], "wait": true}`, job.JID)
	wantText(t, "an admin's lookup", viewer.get("/jobs/"+admins.JID+"/returns"), "on-both-minions", false)
	runner := l.as(t, "admin").submit(`{"kind": "runner", "fun": "pillar.show_pillar", "arg": ["web1"], "wait": true}`)
	wantText(t, "a pillar runner", dba.get("/jobs/"+runner.JID+"/returns"), "on-both-minions", false)

	same := ann.submit(`{"tgt": "*", "fun": "pillar.get", "arg": ["db:same"], "wait": true}`)
	var groups api.ReturnGroupList
	lab.Check(t, json.Unmarshal(dba.get("/jobs/"+same.JID+"/groups").Body, &groups))
	if len(groups.Items) != 2 {
		t.Fatalf("the groups tell the dba that web1 has db1's value: %+v", groups.Items)
	}
	wantText(t, "db1's group", dba.get("/jobs/"+same.JID+"/returns?group="+groups.Items[0].ID), "web1", false)
	wantText(t, "the withheld group", dba.get("/jobs/"+same.JID+"/returns?group="+groups.Items[1].ID), "web1", true)

	for _, name := range []string{"saltgate.db", "saltgate.db-wal"} {
		stored, err := os.ReadFile(l.Gateway.DataDir + "/" + name)
		lab.Check(t, err)
		if bytes.Contains(stored, []byte("hunter2")) || bytes.Contains(stored, []byte("on-both-minions")) {
			t.Errorf("%s holds pillar in the clear", name)
		}
	}
}

func (l leakLab) pillarInEvents(t *testing.T) {
	hears := map[string]*listener{}
	for _, user := range []string{"ann", "viewer", "dba"} {
		hears[user] = listenTo(t, l.Gateway, l.as(t, user).Client, "")
	}
	ann := l.as(t, "ann")
	ann.submit(`{"tgt": "*", "fun": "pillar.get", "arg": ["db:password"], "wait": true}`)
	last := ann.submit(`{"tgt": "web1", "fun": "test.ping", "wait": true}`)
	// Each return comes as a raw event and as a typed one.
	for user, want := range map[string][2]int{"ann": {2, 2}, "viewer": {0, 0}, "dba": {2, 0}} {
		hears[user].until("job_ended", last.JID)
		text := hears[user].text
		wantSameJSON(t, "how often "+user+" heard each password",
			[2]int{strings.Count(text, "hunter2-db1"), strings.Count(text, "hunter2-web1")}, want)
	}
}

func (l leakLab) pillarExpires(t *testing.T) {
	ann := l.as(t, "ann")
	secret := ann.submit(`{"tgt": "web1", "fun": "pillar.get", "arg": ["db:password"], "wait": true}`)
	plain := ann.submit(`{"tgt": "web1", "fun": "test.echo", "arg": ["stays"], "wait": true}`)
	reconciledAt := func() string {
		var status api.HistoryStatus
		lab.Check(t, json.Unmarshal(ann.get("/stats/history").Body, &status))
		return status.ReconciledAt.String()
	}
	for range 2 { // The second comparison has surely seen the jobs in the master's cache.
		before := reconciledAt()
		lab.Eventually(t, "a comparison", func() bool { return reconciledAt() != before })
	}
	jobs := l.Path("master/var/cache/salt/master/jobs")
	lab.Check(t, os.Rename(jobs, jobs+".expired"))
	lab.Check(t, os.Mkdir(jobs, 0o750))
	lab.Eventually(t, "the value to go", func() bool { return string(ann.returnOf(secret.JID, "web1").Value) == "null" })
	ann.verdict(ann.job(secret.JID), "succeeded web1:succeeded")
	wantJSON(t, "another job's value", ann.returnOf(plain.JID, "web1").Value, `"stays"`)
}
