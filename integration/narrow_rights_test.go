package integration_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/normalize/value"
	"github.com/saltgate/saltgate/openapi/client"
)

const narrowRights = `
external_auth:
  file:
    ^filename: $ROOT/users
    admin: ['.*', '@runner', '@wheel']
    viewer: ['@jobs', {'@runner': [state.event]}]
    watcher: [{'@runner': [state.event]}]
    listener: ['@events']
    limited:
      - '@wheel': [{key.finger: [{kwargs: {match: 'web1$'}}, {args: ['web1$']}]}]
      - '@runner':
          - fileserver.file_list: [{kwargs: {saltenv: 'base$'}}, {args: ['base$']}, {kwargs: {env: 'base$'}}]
          - test.arg: {kwargs: {arg: '\[\]$'}}
`

type narrowLab struct{ *lab.Lab }

// TestNarrowRights has users whose rights are for events alone, or depend on a call's arguments.
func TestNarrowRights(t *testing.T) {
	t.Parallel()
	l := narrowLab{lab.Start(t, lab.Options{Minions: 1, MasterConfig: narrowRights, Files: map[string]string{
		"users":          "admin:admin\nviewer:viewer\nwatcher:watcher\nlistener:listener\nlimited:limited\n",
		"srv/salt/a.txt": "a",
	}})}
	t.Run("events", l.events)
	t.Run("limits on arguments", l.limits)
}

func (l narrowLab) events(t *testing.T) {
	hears := map[string]string{
		"admin":    "batch-argument planted-pillar",
		"viewer":   "batch-argument",
		"listener": "batch-argument",
		"watcher":  "",
	}
	streams, oldStreams := map[string]*listener{}, map[string]func() *value.Map{}
	for user := range hears {
		streams[user] = listenTo(t, l.Gateway, l.Login(t, user), "")
		oldStreams[user] = apiLogin(t, l.Gateway, user).listen("/events")
	}
	l.runBatch(t, "batch-argument", "password=planted-password", "pillar={db: planted-pillar}")
	wantStatus(t, apiLogin(t, l.Gateway, "admin").send("POST", "/hook/last", "{}"), http.StatusOK)

	for user, wanted := range hears {
		streams[user].until("hook/last")
		old := heardUntil(oldStreams[user], "hook/last")
		for _, text := range []string{"batch-argument", "planted-pillar", "planted-password"} {
			want := strings.Contains(wanted, text)
			if strings.Contains(streams[user].text, text) != want || strings.Contains(old, text) != want {
				t.Errorf("%s should hear %s in both dialects: %t", user, text, want)
			}
		}
		if strings.Contains(old, "+00:00") {
			t.Errorf("a _stamp in the salt-api stream has a zone: %.2000s", old)
		}
	}
	wantJSON(t, "the jobs that @events may list", jobsAs(t, l.Lab, "listener").jids(client.ListJobsParams{}), "null")
}

// runBatch does what salt -b does. The simulator has no batches, so there it fires the last event of one.
func (l narrowLab) runBatch(t *testing.T, arg ...string) {
	if l.Sim == nil {
		_, err := l.Command(t.Context(), "salt", append([]string{"-b", "1", "web1", "test.arg_clean"}, arg...)...)
		lab.Check(t, err)
		return
	}
	state := value.NewMap("fun", "test.arg_clean", "arg", value.FromStrings(arg))
	l.Sim.Fire("salt/batch/20270102030405060708/complete", value.NewMap("state", state))
}

// limits asks in the salt-api dialect, where saltgate may answer by itself, and in /api/v1, where the master always
// does.
func (l narrowLab) limits(t *testing.T) {
	old, v1 := apiLogin(t, l.Gateway, "limited"), jobsAs(t, l.Lab, "limited")
	for _, c := range []struct {
		kind, call string
		// answer is part of the result, or empty if the call must be denied.
		answer string
	}{
		{"wheel", `"fun": "key.finger", "kwarg": {"match": "web1"}`, `"minions"`},
		{"wheel", `"fun": "key.finger", "arg": ["web1"]`, `"minions"`},
		{"wheel", `"fun": "key.finger", "kwarg": {"match": "*"}`, ""},
		{"wheel", `"fun": "key.finger", "arg": ["*"]`, ""},
		{"runner", `"fun": "fileserver.file_list", "kwarg": {"saltenv": "base"}`, "a.txt"},
		{"runner", `"fun": "fileserver.file_list", "arg": ["base"]`, "a.txt"},
		{"runner", `"fun": "fileserver.file_list", "kwarg": {"saltenv": "dev"}`, ""},
		{"runner", `"fun": "fileserver.file_list"`, ""},
		{"runner", `"fun": "test.arg", "kwarg": {"arg": ["other"]}`, ""},
	} {
		oldReply := old.send("POST", "/", `{"client": "`+c.kind+`", `+c.call+`}`)
		reply := v1.post("/jobs", `{"kind": "`+c.kind+`", "wait": true, `+c.call+`}`)
		if c.answer == "" {
			apiRefused(t, oldReply, http.StatusUnauthorized, "occurred for user limited")
			wantProblem(t, reply, api.Forbidden, "")
			continue
		}
		if !strings.Contains(string(oldReply.Body), c.answer) || !strings.Contains(string(reply.Body), c.answer) {
			t.Errorf("%s gave %.300s and %.300s", c.call, oldReply.Body, reply.Body)
		}
	}
	// The runner has no parameter env, so that keyword must not earn a listing.
	lacked := old.send("POST", "/", `{"client": "runner", "fun": "fileserver.file_list", "env": "base"}`)
	if strings.Contains(string(lacked.Body), "a.txt") {
		t.Errorf("a keyword that the runner lacks satisfied a rule: %.300s", lacked.Body)
	}
}
