package integration_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/normalize/value"
)

// secrets plants texts that start with "planted-". Inline pillar is kept for its owner, and no other is kept at all.
func (l eventLab) secrets(t *testing.T) {
	lab.Check(t, l.WriteFile("users", "admin:admin\nwebops:webops\nviewer:viewer\nann:planted-login\n"))
	admin, old := jobsAs(t, l.Lab, "admin"), apiLogin(t, l.Gateway, "admin")
	streams, oldStreams := map[string]*listener{}, map[string]func() *value.Map{}
	for _, user := range []string{"admin", "viewer", "webops"} {
		streams[user], oldStreams[user] = l.listen(t, user, ""), apiLogin(t, l.Gateway, user).listen("/events")
	}
	jids := l.plant(t, admin, old)

	seen := map[string]string{}
	for _, user := range []string{"viewer", "webops"} {
		seen[user+"'s responses"] = readEverything(apiLogin(t, l.Gateway, user), jids)
	}
	seen["viewer's view of a running job"] = l.findRunningJob(t, admin)
	last := uniqueWord()
	jobsAs(t, l.Lab, "webops").submit(`{"tgt": "web1", "fun": "test.echo", "arg": [%q], "wait": true}`, last)
	for user, stream := range streams {
		stream.until(last, "job_ended")
		seen[user+"'s stream"] = stream.text
		seen[user+"'s salt-api stream"] = heardUntil(oldStreams[user], last, "/ret/web1")
	}
	seen["the audit trail"], seen["the log"] = string(admin.get("/audit?limit=1000").Body), l.Gateway.Log()
	seen["admin's responses"] = readEverything(old, jids)
	lab.Check(t, filepath.WalkDir(l.Gateway.DataDir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			content, _ := os.ReadFile(path)
			seen["the data folder"] += string(content)
		}
		return err
	}))

	secret := regexp.MustCompile(`(planted-[^i]\w+|` + admin.Token + `|` + old.hex + `|` + gitHubSignature("{}") + `)`)
	pillar := regexp.MustCompile(`planted-inline`)
	for place, text := range seen {
		if found := around(secret, text); found != "" {
			t.Errorf("a secret is in %s: %q", place, found)
		}
		found, kept := around(pillar, text), regexp.MustCompile(`^admin|data folder`).MatchString(place)
		if kept != (found != "") {
			t.Errorf("inline pillar should be in %s: %t; found %q", place, kept, found)
		}
	}
	places := []string{"viewer's responses", "viewer's stream", "viewer's salt-api stream", "the audit trail"}
	for _, place := range places {
		if around(regexp.MustCompile("in-the-open"), seen[place]) == "" {
			t.Errorf("the jobs are not in %s", place)
		}
	}
}

// around gives a pattern's first match, with the text that leads up to it.
func around(pattern *regexp.Regexp, text string) string {
	at := pattern.FindStringIndex(text)
	if at == nil {
		return ""
	}
	return text[max(at[0]-400, 0):at[1]]
}

func (l eventLab) plant(t *testing.T, admin jobsAPI, old apiSession) (jids []string) {
	for _, job := range []string{
		`"tgt": "web1", "fun": "test.arg", "arg": ["in-the-open", "token=planted-argument"], ` +
			`"kwarg": {"db_password": "planted-keyword"}`,
		`"tgt": "web1", "fun": "test.arg", "kwarg": {"pillar": {"db": "planted-inline"}}`,
		`"tgt": "web1", "fun": "state.apply", "arg": ["absent", "pillar={db: planted-inline}"]`,
		`"tgt": "web1", "fun": "test.echo", "arg": ["https://ann:planted-url@example.com/"]`,
	} {
		jids = append(jids, admin.submit(`{%s, "wait": true}`, job).JID)
		wantStatus(t, old.send("POST", "/", `{"client": "local", `+job+`}`), 200)
	}
	const runner = `"fun": "test.arg", "kwarg": {"pillar": {"db": "planted-inline"}, "password": "planted-runner"}`
	jids = append(jids, admin.submit(`{"kind": "runner", `+runner+`, "wait": true}`).JID)
	wantStatus(t, old.send("POST", "/", `{"client": "runner", `+runner+`}`), 200)
	rolling := rolloutsOf(t, l.Lab, "admin")
	rollout := rolling.call("POST", "", `{"tgt": "web1", "fun": "test.arg", "batch_size": 1, `+
		`"kwarg": {"pillar": {"db": "planted-inline"}, "password": "planted-rollout"}}`)
	rolling.until(rollout.ID, stopped)

	stranger := l.Anonymous(t)
	for _, password := range []string{"planted-login", "planted-wrong"} {
		credentials := `"username": "ann", "password": "` + password + `", "eauth": "file"`
		stranger.Do("POST", "/api/v1/login", "{"+credentials+"}")
		stranger.Do("POST", "/run", `{"client": "runner", "fun": "test.arg", `+credentials+"}")
	}
	stranger.Do("GET", "/events/planted-path?token=planted-query", "")
	stranger.Do("POST", "/hook/x", "{}", "X-Gitlab-Token: planted-guess")
	wantStatus(t, stranger.Do("POST", "/hook/x", "{}", "X-Hub-Signature-256: sha256="+gitHubSignature("{}")), 200)
	hook := old.send("POST", "/hook/x", "{}",
		"Authorization: Basic planted-header", "Cookie: a=planted-cookie", "X-Api-Key: planted-key")
	wantStatus(t, hook, 200)
	l.hook(t, "x", `{"password": "planted-body"}`)
	return jids
}

// findRunningJob gives what a minion tells the viewer, in both dialects, of a job of admin's that it is working on.
func (l eventLab) findRunningJob(t *testing.T, admin jobsAPI) (told string) {
	jid := admin.submit(`{"tgt": "web1", "fun": ["test.sleep", "test.arg"], ` +
		`"arg": [[5], ["token=planted-running", "pillar={db: planted-inline}"]]}`).JID
	viewer, find := apiLogin(t, l.Gateway, "viewer"), `"tgt": "web1", "fun": "saltutil.find_job", "arg": ["`+jid+`"]`
	lab.Eventually(t, "the job to be found", func() bool {
		told = string(viewer.send("POST", "/", `{"client": "local", "full_return": true, `+find+`}`).Body)
		return strings.Contains(told, "test.sleep")
	})
	told += string(jobsAs(t, l.Lab, "viewer").post("/jobs", `{"wait": true, `+find+`}`).Body)
	admin.ended(jid)
	return told
}

// readEverything gives all that a user can learn of jobs, by both dialects and through the master.
func readEverything(s apiSession, jids []string) (all string) {
	get := func(path string) { all += string(s.send("GET", path, "", "Authorization: Bearer "+s.hex).Body) }
	runner := func(fields string) {
		all += string(s.send("POST", "/", `{"client": "runner", `+fields+`}`).Body)
		job := `{"kind": "runner", "wait": true, ` + fields + `}`
		all += string(s.Do("POST", "/api/v1/jobs", job, "Authorization: Bearer "+s.hex).Body)
	}
	for _, jid := range jids {
		paths := []string{
			"/jobs/" + jid, "/api/v1/jobs/" + jid,
			"/api/v1/jobs/" + jid + "/returns", "/api/v1/jobs/" + jid + "/returns/web1",
		}
		for _, path := range paths {
			get(path)
		}
	}
	runner(`"fun": "jobs.list_job", "arg": ["` + jids[1] + `"]`)
	runner(`"fun": "jobs.lookup_jid", "arg": ["` + jids[1] + `"]`)
	runner(`"fun": "jobs.list_jobs_filter", "arg": [50]`)
	for _, path := range []string{
		"/jobs", "/api/v1/jobs?housekeeping=true&limit=1000",
		"/api/v1/jobs/export?format=csv", "/api/v1/jobs/export?format=ndjson",
		"/api/v1/rollouts", "/api/v1/stats/jobs", "/api/v1/minions", "/api/v1/audit",
	} {
		get(path)
	}
	return all
}
