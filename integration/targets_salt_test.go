//go:build salt

package integration_test

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/normalize/value"
)

// pingTarget gives the ids that answered a ping, and those that the master expected in vain. Both are sorted.
func pingTarget(t *testing.T, c *lab.Client, tgt, tgtType string) (answered, silent []string) {
	t.Helper()
	request := value.NewMap("fun", "test.ping", "tgt", tgt, "tgt_type", tgtType, "wait", true)
	started := c.Do(http.MethodPost, "/api/v1/jobs", string(value.JSON(request)))
	if started.Status >= http.StatusBadRequest {
		var problem api.Problem
		lab.Check(t, json.Unmarshal(started.Body, &problem))
		if problem.Code != api.NoMatch {
			t.Fatalf("%q: %s", tgt, started.Body)
		}
		return nil, nil
	}
	var job api.Job
	lab.Check(t, json.Unmarshal(started.Body, &job))
	var returns api.ReturnList
	lab.Check(t, json.Unmarshal(c.Do(http.MethodGet, "/api/v1/jobs/"+job.JID+"/returns", "").Body, &returns))
	for _, ret := range returns.Items {
		if ret.Status == api.ReturnSucceeded {
			answered = append(answered, ret.Minion)
		} else {
			silent = append(silent, ret.Minion)
		}
	}
	slices.Sort(answered)
	slices.Sort(silent)
	return answered, silent
}

// checkPreview holds a preview to what a job then does, and to the ids that the test expects to run it.
func checkPreview(t *testing.T, c *lab.Client, tgt, tgtType, want string) api.Preview {
	t.Helper()
	preview, problem := previewOf(t, c, "tgt", tgt, "tgt_type", tgtType)
	answered, silent := pingTarget(t, c, tgt, tgtType)
	slices.Sort(preview.Matched)
	if strings.Join(answered, " ") != want || !slices.Equal(preview.Matched, answered) ||
		!slices.Equal(preview.ExpectedOnly, silent) {
		t.Errorf("%q ran on %q, want %q, and %q stayed silent; the preview is %+v %s",
			tgt, answered, want, silent, preview, problem.Detail)
	}
	return preview
}

func topStates(t *testing.T, c *lab.Client, minion string) (states []string) {
	t.Helper()
	var matches api.MinionTop
	lab.Check(t, json.Unmarshal(c.Do(http.MethodGet, "/api/v1/minions/"+minion+"/top", "").Body, &matches))
	for _, match := range matches.Items {
		states = append(states, match.SLS)
	}
	return states
}

// checkTop holds the states of web1 to those that it shows itself.
func checkTop(t *testing.T, l *lab.Lab, c *lab.Client, want ...string) {
	t.Helper()
	printed, err := l.Salt(t.Context(), "web1", "state.show_top", "--out=json", "--timeout=60")
	lab.Check(t, err)
	var shown map[string]map[string][]string
	lab.Check(t, json.Unmarshal(printed, &shown))
	if got := topStates(t, c, "web1"); !slices.Equal(got, want) || !slices.Equal(shown["web1"]["base"], want) {
		t.Errorf("web1 gets %q, and in Salt %s, want %q", got, printed, want)
	}
}

var topByRelease = map[string]string{"srv/salt/top.sls": `
base:
  '*': [all]
  'G@ip_interfaces:l*': [keys]
  'T@dummy': [manages]
  'M@web1': [named]
`}

func TestPreviewsShowTheResourcesThatAJobRunsOn(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{
		Release: "3008.7", Minions: 1, Files: topByRelease,
		MinionConfig: "resource_types: [dummy]\ndummy_resource_count: 2",
	})
	admin := l.Login(t, "admin")
	const first, both = "dummy-0000001", "dummy-0000001 dummy-0000002"
	lab.Eventually(t, "the resources are registered with their grains", func() bool {
		preview, _ := previewOf(t, admin, "tgt", "resource_id:*", "tgt_type", "grain")
		return len(preview.Matched) == 2
	})
	for _, c := range []struct{ tgt, tgtType, want string }{
		{"web*", "glob", both + " web1"},
		{"web1", "glob", "web1"},
		{"*1", "compound", first + " web1"},
		{first, "glob", first},
		{"web1," + first, "list", first + " web1"},
		{"M@web1 and T@dummy", "compound", both},
		{"T@dummy:*1", "compound", first},
		{"not web1", "compound", both},
		{"ip_interfaces:l*", "grain", "web1"},
		{"web[1,5]", "glob", ""},
	} {
		checkPreview(t, admin, c.tgt, c.tgtType, c.want)
	}
	preview := checkPreview(t, admin, "resource_id:*1", "grain", first)
	want := []api.PreviewResource{{ID: first, Type: "dummy", Minion: "web1"}}
	if !slices.Equal(preview.Resources, want) {
		t.Errorf("the resources are %+v", preview.Resources)
	}
	// The rule web* holds web1, and not its resources.
	preview, _ = previewOf(t, l.Login(t, "webops"), "tgt", "*")
	if !slices.Equal(preview.Matched, []string{"web1"}) || len(preview.Resources) > 0 {
		t.Errorf("webops previews %+v", preview)
	}
	checkTop(t, l, admin, "all", "keys", "manages", "named")
}

func TestPreviewsFollowAnOlderMinion(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{
		Release: "3008.7", MinionRelease: "3007.8", Minions: 1, Files: topByRelease,
		MasterConfig: "minimum_auth_version: 0\ntimeout: 3\ngather_job_timeout: 3",
	})
	admin := l.Login(t, "admin")
	checkPreview(t, admin, "ip_interfaces:l*", "grain", "")
	preview := checkPreview(t, admin, "M@web1", "compound", "")
	if len(preview.Warnings) != 1 || preview.Warnings[0].Code != "old_minions" {
		t.Errorf("the warnings are %+v", preview.Warnings)
	}
	checkTop(t, l, admin, "all")
}
