//go:build salt

package integration_test

import (
	"encoding/json"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/openapi/client"
)

// essentialsConfig makes the master send heartbeats many times during one call, where its release has them.
const essentialsConfig = `
reactor: [{salt/netapi/hook/touch: [$ROOT/touch.sls]}]
zmq_heartbeat_ivl: 200
`

var essentialsFiles = map[string]string{
	"touch.sls":             "touch:\n  local.file.touch:\n    - tgt: web1\n    - arg: [$ROOT/{{ data.post.name }}]\n",
	"srv/salt/top.sls":      "base: {'*': [site]}\n",
	"srv/salt/site.sls":     "site: {test.{{ 'fail' if grains.role == 'db' else 'succeed' }}_without_changes: []}\n",
	"srv/salt/motd/message": "welcome\n",
}

// essentials is what must work on every supported release. Each leaves the lab as it found it.
var essentials = []struct {
	name string
	test func(*testing.T, *lab.Lab)
}{
	{"a job and its verdict", jobGetsItsVerdict},
	{"a preview names the minions that run the job", previewAgreesWithTheMinions},
	{"files have ETags", filesHaveETags},
	{"a webhook triggers a reactor", webhookTriggersAReactor},
	{"a logout ends the Salt token", logoutEndsTheSaltToken},
	{"a slow reply comes after heartbeats", slowReplyArrives},
}

func checkEssentials(t *testing.T, l *lab.Lab, release string) {
	t.Run("the release is named", func(t *testing.T) {
		lab.Eventually(t, "/readyz", l.Gateway.Ready)
		if got := readiness(t, l.Gateway, "salt_release"); got.Detail != "Salt "+release {
			t.Errorf("/readyz says %+v", got)
		}
	})
	for _, essential := range essentials {
		t.Run(essential.name, func(t *testing.T) { essential.test(t, l) })
	}
}

func TestEssentialsOnEveryRelease(t *testing.T) {
	t.Parallel()
	for _, release := range lab.Releases {
		t.Run(release, func(t *testing.T) {
			l := lab.Start(t, lab.Options{
				Release: release, Minions: 2, MasterConfig: essentialsConfig, Files: essentialsFiles,
			})
			checkEssentials(t, l, release)
		})
	}
}

func jobGetsItsVerdict(t *testing.T, l *lab.Lab) {
	admin := jobsAs(t, l, "admin")
	admin.verdict(admin.submit(`{"tgt": "*", "fun": "test.ping", "wait": true}`),
		"succeeded db1:succeeded web1:succeeded")
	highstate := admin.submit(`{"tgt": "*", "fun": "state.apply", "wait": true}`)
	admin.verdict(highstate, "failed db1:failed web1:succeeded")
	if returned := admin.returnOf(highstate.JID, "web1").ReturnedAt; highstate.EndedAt == nil || returned == nil {
		t.Errorf("the job ended at %v, and web1 returned at %v", highstate.EndedAt, returned)
	}
	wantProblem(t, jobsAs(t, l, "webops").post("/jobs", `{"tgt": "db1", "fun": "test.ping"}`), api.Forbidden, "")
}

func previewAgreesWithTheMinions(t *testing.T, l *lab.Lab) {
	admin := jobsAs(t, l, "admin")
	// Only newer releases match a glob against a dict's keys. With "or web1" the job is published on all.
	for _, tgt := range []string{"G@role:db", "G@ip_interfaces:l* or web1"} {
		preview, problem := previewOf(t, admin.Client, "tgt", tgt, "tgt_type", "compound")
		job := admin.submit(`{"tgt": %q, "tgt_type": "compound", "fun": "test.ping", "wait": true}`, tgt)
		var ran []string
		for _, r := range admin.returns(job.JID) {
			if r.Status == "succeeded" {
				ran = append(ran, r.Minion)
			}
		}
		if len(ran) == 0 || !slices.Equal(preview.Matched, ran) {
			t.Errorf("%s ran on %q, and its preview is %+v %s", tgt, ran, preview, problem.Detail)
		}
	}
}

func filesHaveETags(t *testing.T, l *lab.Lab) {
	list := listFiles(t, l.Login(t, "admin"), client.ListFilesParams{Path: new("motd")})
	if len(list.Items) != 1 || orZero(list.Items[0].Etag) != fileETag("welcome\n") || orZero(list.Items[0].Size) != 8 {
		t.Errorf("the listing is %+v", list.Items)
	}
}

func webhookTriggersAReactor(t *testing.T, l *lab.Lab) {
	name := uniqueWord()
	apiExpect(t, apiLogin(t, l.Gateway, "admin").send("POST", "/hook/touch", `{"name": "`+name+`"}`),
		200, `{"success": true}`)
	lab.Eventually(t, "the reactor's job", func() bool {
		_, err := os.Stat(l.Path(name))
		return err == nil
	})
}

func logoutEndsTheSaltToken(t *testing.T, l *lab.Lab) {
	before := saltTokens(t, l)
	viewer := l.Login(t, "viewer")
	added := slices.DeleteFunc(saltTokens(t, l), func(path string) bool { return slices.Contains(before, path) })
	if len(added) != 1 {
		t.Fatalf("the login made the tokens %q", added)
	}
	// The dialect takes a bare Salt token, and asks the master about it.
	saltToken := strings.TrimSuffix(filepath.Base(added[0]), ".p")
	listJobs := `{"client": "runner", "fun": "jobs.list_jobs", "token": "` + saltToken + `"}`
	wantStatus(t, l.Anonymous(t).Do("POST", "/run", listJobs), http.StatusOK)
	wantStatus(t, viewer.Do("POST", "/api/v1/logout", ""), http.StatusNoContent)
	wantStatus(t, viewer.Do("GET", "/api/v1/me", ""), http.StatusUnauthorized)
	wantStatus(t, l.Anonymous(t).Do("POST", "/run", listJobs), http.StatusUnauthorized)
	if slices.Contains(saltTokens(t, l), added[0]) {
		t.Error("the master still has the token")
	}
}

// slowReplyArrives uses a failed login, which the master answers after a second.
func slowReplyArrives(t *testing.T, l *lab.Lab) {
	const wrongPassword = `{"username": "viewer", "password": "wrong", "eauth": "file"}`
	refusal := l.Anonymous(t).Do("POST", "/api/v1/login", wrongPassword)
	wantProblem(t, refusal, api.Unauthenticated, "refused")
}

func TestMasterIsUpgradedUnderARunningGateway(t *testing.T) {
	t.Parallel()
	const from, to = "3007.8", "3008.7"
	opts := withDelegate(t)
	opts.Release = from
	opts.MasterConfig += essentialsConfig
	maps.Copy(opts.Files, essentialsFiles)
	l := lab.Start(t, opts)
	admin := jobsAs(t, l, "admin")
	readOnly, _ := withNewToken(t, l, admin.Client, `{"name": "dashboard"}`)
	writing, _ := withNewToken(t, l, admin.Client, `{"name": "ci", "write": true}`)
	reader, writer := jobsAPI{readOnly, t}, jobsAPI{writing, t}
	writer.submit(`{"tgt": "*", "fun": "state.apply", "wait": true}`)
	admin.submit(`{"kind": "runner", "fun": "test.arg", "arg": ["before"], "wait": true}`)
	admin.submit(`{"kind": "wheel", "fun": "key.finger", "kwarg": {"match": "web1"}, "wait": true}`)
	history := reader.jids(client.ListJobsParams{})
	if len(history) < 3 {
		t.Fatalf("the history has %d jobs", len(history))
	}
	before := map[string]json.RawMessage{}
	for _, jid := range history {
		for _, path := range []string{"/jobs/" + jid, "/jobs/" + jid + "/returns"} {
			before[path] = reader.get(path).Body
		}
	}
	pid := l.Gateway.PID()

	lab.Check(t, l.Upgrade(t.Context(), to))

	lab.Eventually(t, "the old login to end", func() bool { return admin.get("/me").Status == http.StatusUnauthorized })
	lab.Eventually(t, "the API token to write", func() bool {
		return writer.post("/jobs", pingWeb).Status == http.StatusOK
	})
	// The new master has no grains until the minions ask for their pillar, and what the old one cached must not count.
	if preview, _ := previewOf(t, readOnly, "tgt", "role:db", "tgt_type", "grain"); len(preview.Matched) > 0 {
		t.Errorf("the preview believes the old master's cache: %+v", preview)
	}
	writer.submit(`{"tgt": "*", "fun": "saltutil.refresh_pillar", "kwarg": {"wait": true}, "wait": true}`)
	lab.Eventually(t, "the grains of both minions", func() bool {
		preview, _ := previewOf(t, readOnly, "tgt", "env:prod", "tgt_type", "grain")
		return len(preview.Matched) == 2
	})
	checkEssentials(t, l, to)
	if l.Gateway.PID() != pid {
		t.Error("the gateway was restarted")
	}
	for path, answer := range before {
		wantSameJSON(t, path, json.RawMessage(reader.get(path).Body), answer)
	}
	if listed := reader.jids(client.ListJobsParams{}); !slices.Equal(listed[len(listed)-len(history):], history) {
		t.Errorf("the history is %q, and must end with %q", listed, history)
	}
}
