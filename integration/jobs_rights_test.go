package integration_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/openapi/client"
)

func TestJobWritesNeedTheRight(t *testing.T) {
	l := lab.Shared(t)
	webops, viewer := jobsAs(t, l, "webops"), jobsAs(t, l, "viewer")
	others := jobsAs(t, l, "admin").submit(`{"fun": "test.ping", "tgt": "db1", "wait": true}`)
	for _, body := range []string{
		`{"fun": "test.ping", "tgt": "*"}`,
		`{"fun": "cmd.run", "arg": ["true"], "tgt": "web1"}`,
		`{"fun": ["test.ping", "cmd.run"], "arg": [[], ["true"]], "tgt": "web1"}`,
		`{"fun": ["saltutil.find_job", "test.ping"], "arg": [["1"], []], "tgt": "db1"}`,
		`{"fun": "saltutil.find_job", "arg": ["` + others.JID + `"], "tgt": "db1"}`,
		`{"kind": "runner", "fun": "test.arg"}`,
		`{"kind": "wheel", "fun": "key.list_all"}`,
	} {
		wantProblem(t, webops.post("/jobs", body), api.Forbidden, "")
	}
	wantProblem(t, viewer.post("/jobs/"+others.JID+"/rerun", `{"on": "all"}`), api.Forbidden, "")

	own := webops.submit(`{"fun": ["test.ping", "grains.get"], "arg": [[], ["role"]], "tgt": "web*", "wait": true}`)
	webops.verdict(own, "succeeded web1:succeeded")
	webops.verdict(webops.submit(`{"fun": "saltutil.find_job", "arg": [%q], "tgt": "web1", "wait": true}`, own.JID),
		"succeeded web1:succeeded")
}

func TestJobReadsNeedTheRight(t *testing.T) {
	l := lab.Shared(t)
	admin, webops, viewer := jobsAs(t, l, "admin"), jobsAs(t, l, "webops"), jobsAs(t, l, "viewer")
	word := uniqueWord()
	const ping = `{"fun": "test.ping", "tgt": "web1", "metadata": {"run": %q}, "wait": true}`
	hidden, own := admin.submit(ping, word), webops.submit(ping, word)

	both := client.ListJobsParams{Metadata: &[]string{"run=" + word}}
	wantSameJSON(t, "what @jobs lists", viewer.jids(both), []string{own.JID, hidden.JID})
	wantSameJSON(t, "what an owner lists", webops.jids(both), []string{own.JID})
	wantJSON(t, "another user's jobs", webops.jids(client.ListJobsParams{User: new("admin")}), "null")
	webops.verdict(webops.job(own.JID), "succeeded web1:succeeded")

	const absent = "20010203040506070809"
	for _, route := range []string{"GET ", "GET /returns", "GET /returns/web1", "POST /kill"} {
		method, rest, _ := strings.Cut(route, " ")
		got := webops.Do(method, "/api/v1/jobs/"+hidden.JID+rest, "")
		want := webops.Do(method, "/api/v1/jobs/"+absent+rest, "")
		alike := strings.NewReplacer(hidden.JID, absent,
			got.Header.Get("X-Request-Id"), want.Header.Get("X-Request-Id"))
		wantProblem(t, got, api.NotFound, "")
		if alike.Replace(string(got.Body)) != string(want.Body) {
			t.Errorf("%s tells a hidden job from an absent one: %s", route, got.Body)
		}
	}
	wantProblem(t, webops.post("/jobs/"+hidden.JID+"/rerun", `{"on": "all"}`), api.NotFound, "")
	export := webops.get("/jobs/export?format=ndjson")
	if bytes.Contains(export.Body, []byte(hidden.JID)) || !bytes.Contains(export.Body, []byte(own.JID)) {
		t.Errorf("an owner's export is wrong: %.500s", export.Body)
	}
	stats, err := webops.GetJobStatsWithResponse(t.Context(), &client.GetJobStatsParams{Fun: new("test.ping")})
	lab.Check(t, err)
	succeeded := client.ListJobsParams{Fun: new("test.ping"), Status: &[]client.ListJobsParamsStatus{"succeeded"}}
	wantSameJSON(t, "an owner's statistics", answered(t, stats.JSON200, stats.Body).Total.Succeeded,
		len(webops.jids(succeeded)))
}

func TestJobInlinePillarIsItsOwners(t *testing.T) {
	l := lab.Shared(t)
	admin, viewer := jobsAs(t, l, "admin"), jobsAs(t, l, "viewer")
	word := uniqueWord()
	job := jobsAs(t, l, "webops").submit(
		`{"fun": "test.arg_clean", "tgt": "web1", "kwarg": {"pillar": {"db": %q}}, "wait": true}`,
		word)
	paths := []string{
		"/jobs/" + job.JID, "/jobs/" + job.JID + "/returns", "/jobs?user=webops", "/jobs/export?format=csv",
	}
	for _, path := range paths {
		if bytes.Contains(viewer.get(path).Body, []byte(word)) || !bytes.Contains(admin.get(path).Body, []byte(word)) {
			t.Errorf("%s must show the pillar to full access, and not to @jobs alone", path)
		}
	}
	wantProblem(t, viewer.post("/jobs/"+job.JID+"/rerun", `{"on": "all"}`), api.Forbidden, "inline pillar")
}

func TestJobSecretsAreNotKept(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{Minions: 1})
	c := jobsAs(t, l, "admin")
	password, typed := uniqueWord(), uniqueWord()
	masked := c.submitOnce(new("k"),
		`{"fun": "test.arg_clean", "tgt": "web1", "kwarg": {"password": %q}, "wait": true}`,
		password)
	wantProblem(t, c.post("/jobs/"+masked.JID+"/rerun", `{"on": "all"}`), api.Conflict, "secret")
	typeSalt(t, l, "web1", "test.arg_clean", "api_key="+typed)
	c.submit(`{"kind": "runner", "fun": "jobs.list_job", "arg": [%q], "wait": true}`, masked.JID)
	keys := c.submit(`{"kind": "wheel", "fun": "key.gen_accept", "kwarg": {"id_": "new1"}, "wait": true}`)
	_, key, found := strings.Cut(string(keys.Returns.Items[0].Value), `PRIVATE KEY-----\n`)
	if !found {
		t.Fatalf("the caller was not given the new key: %s", keys.Returns.Items[0].Value)
	}

	secrets := []string{password, typed, key[:60]}
	for _, path := range saltTokens(t, l) {
		secrets = append(secrets, filepath.Base(path))
	}
	rootKeys, _ := filepath.Glob(filepath.Join(l.ConfigDir, "var/cache/salt/master/.*_key"))
	for _, path := range rootKeys {
		rootKey, err := os.ReadFile(path)
		lab.Check(t, err)
		secrets = append(secrets, strings.TrimSpace(string(rootKey)))
	}
	if len(secrets) < 5 {
		t.Fatalf("the token and the master's key were not found to look for")
	}

	backfilled, err := l.StartGateway(t.Context(), lab.GatewayOptions{})
	lab.Check(t, err)
	defer backfilled.Close()
	for name, g := range map[string]*lab.Gateway{"live": l.Gateway, "backfilled": backfilled} {
		kept := everythingKept(t, g)
		if !bytes.Contains(kept, []byte("key.gen_accept")) {
			t.Errorf("the %s gateway does not know the jobs", name)
		}
		if i := slices.IndexFunc(secrets, func(s string) bool { return bytes.Contains(kept, []byte(s)) }); i >= 0 {
			t.Errorf("the %s gateway has kept secret number %d", name, i)
		}
	}
}

// everythingKept gives all jobs and returns as an admin reads them, the log, and the files of the data folder.
func everythingKept(t *testing.T, g *lab.Gateway) (kept []byte) {
	t.Helper()
	c := jobsAPI{g.Login(t, "admin"), t}
	for _, jid := range c.jids(client.ListJobsParams{Housekeeping: new(true)}) {
		kept = slices.Concat(kept, c.get("/jobs/"+jid).Body, c.get("/jobs/"+jid+"/returns").Body)
	}
	files, err := filepath.Glob(filepath.Join(g.DataDir, "*.db*"))
	lab.Check(t, err)
	for _, path := range files {
		content, err := os.ReadFile(path)
		lab.Check(t, err)
		kept = append(kept, content...)
	}
	if len(files) == 0 {
		t.Error("the data folder has no database")
	}
	return append(kept, g.Log()...)
}
