package integration_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/openapi/client"
)

const topLabConfig = `
file_roots: {base: [$ROOT/srv/salt], dev: [$ROOT/srv/dev]}
timeout: 3
gather_job_timeout: 3
external_auth:
  file:
    ^filename: $ROOT/users
    admin: ['.*', '@runner', '@wheel', '@jobs']
    webops: [{'web*': ['test.*', 'grains.*']}, {'@wheel': [file_roots.read]}]
    viewer: ['@jobs']
`

const plainTop = `include: [more]
base:
  '*': [core]
  'role:web':
    - match: grain
    - nginx
    - dev: debug
  'I@tier:gold   and web*': [gold]
  'role:db':
    - tgt_type: grain
    - never
`

func topLines(matches []client.TopMatch) (lines []string) {
	for _, match := range matches {
		lines = append(lines, fmt.Sprintf("%s:%s by %s %s", match.Saltenv, match.Sls, match.TgtType, match.Tgt))
	}
	return lines
}

func minionTop(
	t *testing.T, c *lab.Client, id string, params client.GetMinionTopParams, want ...string,
) *client.MinionTop {
	t.Helper()
	reply, err := c.GetMinionTopWithResponse(t.Context(), id, &params)
	lab.Check(t, err)
	if reply.JSON200 == nil {
		t.Fatalf("%s: %s", reply.Status(), reply.Body)
	}
	if diff := cmp.Diff(want, topLines(reply.JSON200.Items)); diff != "" {
		t.Errorf("the states of %s: %s\n%s", id, diff, reply.Body)
	}
	return reply.JSON200
}

func mergedTop(t *testing.T, c *lab.Client) *client.Top {
	t.Helper()
	reply, err := c.GetTopWithResponse(t.Context(), nil)
	lab.Check(t, err)
	if reply.JSON200 == nil {
		t.Fatalf("%s: %s", reply.Status(), reply.Body)
	}
	return reply.JSON200
}

func TestTopFiles(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{Minions: 2, MasterConfig: topLabConfig, Files: map[string]string{
		"srv/salt/top.sls":    plainTop,
		"srv/salt/more.sls":   "base: {prod-db: [match: nodegroup, postgres]}",
		"srv/dev/top.sls":     "dev: {'db*': [trial]}",
		"srv/pillar/top.sls":  "base: {'*': [tier]}",
		"srv/pillar/tier.sls": "tier: gold",
	}})
	for _, step := range []struct {
		name string
		run  func(t *testing.T, l *lab.Lab)
	}{
		{"merged", testMergedTop},
		{"minions", testMinionTops},
		{"rights", testTopRights},
		{"faults", testTopFaults},
		{"templates", testTopTemplates},
	} {
		t.Run(step.name, func(t *testing.T) { step.run(t, l) })
	}
}

func testMergedTop(t *testing.T, l *lab.Lab) {
	top := mergedTop(t, l.Login(t, "admin"))
	var got []string
	for _, e := range *top.Items {
		line := fmt.Sprint(e.File.Saltenv, ":", e.File.Path, " ", e.TgtType, " ", e.Tgt, " ",
			e.States, e.Ignored, len(e.Warnings))
		got = append(got, line)
	}
	if diff := cmp.Diff([]string{
		"base:top.sls compound * [{base core}] [] 0",
		"base:top.sls grain role:web [{base nginx} {dev debug}] [] 0",
		"base:top.sls compound I@tier:gold and web* [{base gold}] [] 0",
		"base:top.sls compound role:db [{base never}] [tgt_type] 1",
		"base:more.sls nodegroup prod-db [{base postgres}] [] 0",
		"dev:top.sls compound db* [{dev trial}] [] 0",
	}, got); diff != "" || top.NeedsMinion || len(top.Files) != 3 {
		t.Errorf("%s\n%+v", diff, top)
	}
}

func testMinionTops(t *testing.T, l *lab.Lab) {
	admin := l.Login(t, "admin")
	minionTop(t, admin, "web1", client.GetMinionTopParams{},
		"base:core by compound *", "base:nginx by grain role:web", "base:gold by compound I@tier:gold and web*",
		"dev:debug by grain role:web")
	minionTop(t, admin, "db1", client.GetMinionTopParams{Saltenv: new("dev")}, "dev:trial by compound db*")
	first := minionTop(t, admin, "db1", client.GetMinionTopParams{Limit: new(2)},
		"base:core by compound *", "base:postgres by nodegroup prod-db")
	minionTop(t, admin, "db1", client.GetMinionTopParams{Cursor: first.NextCursor}, "dev:trial by compound db*")

	own := admin.Do(http.MethodPost, "/api/v1/jobs",
		`{"tgt": "web1", "fun": "state.show_top", "wait": true, "timeout": 60}`)
	if want := `{"base":["core","nginx","gold"],"dev":["debug"]}`; !strings.Contains(string(own.Body), want) {
		t.Errorf("the minion itself says %s, not %s", own.Body, want)
	}
	wantProblem(t, admin.Do(http.MethodGet, "/api/v1/minions/ghost/top", ""), api.NotFound, "ghost")
	wantProblem(t, admin.Do(http.MethodGet, "/api/v1/top?saltenv=nowhere", ""), api.UnknownEnvironment, "nowhere")
	wantProblem(t, admin.Do(http.MethodGet, "/api/v1/top?cursor=x", ""), api.InvalidRequest, "cursor")
}

func testTopRights(t *testing.T, l *lab.Lab) {
	for _, path := range []string{"/api/v1/top", "/api/v1/minions/web1/top"} {
		wantProblem(t, l.Anonymous(t).Do(http.MethodGet, path, ""), api.Unauthenticated, "")
		wantProblem(t, l.Login(t, "viewer").Do(http.MethodGet, path, ""), api.Forbidden, "file_roots.read")
	}
	webops := l.Login(t, "webops")
	wantProblem(t, webops.Do(http.MethodGet, "/api/v1/minions/db1/top", ""), api.NotFound, "db1")
	top := minionTop(t, webops, "web1", client.GetMinionTopParams{},
		"base:core by compound *", "base:nginx by grain role:web", "dev:debug by grain role:web")
	diff := cmp.Diff([]string{"base:gold by compound I@tier:gold and web*"}, topLines(top.Undetermined))
	if diff != "" {
		t.Errorf("without the right to the pillar: %s", diff)
	}
}

func testTopFaults(t *testing.T, l *lab.Lab) {
	admin := l.Login(t, "admin")
	for text, want := range map[string]string{
		"base: {'*': [a], 'os:x': [match: Grain, b]}": "exception",
		"base: {'*': a}":             "malformed",
		"base: {'*': [a], '*': [b]}": "render",
		"base: {'*': ['{{ no }}']}":  "render",
	} {
		lab.Check(t, l.WriteFile("srv/salt/top.sls", text))
		top := minionTop(t, admin, "web1", client.GetMinionTopParams{})
		if top.Error == nil || string(top.Error.Kind) != want {
			t.Errorf("%s: got the error %+v, want the kind %s", text, top.Error, want)
		}
	}
}

func testTopTemplates(t *testing.T, l *lab.Lab) {
	admin := l.Login(t, "admin")
	for _, shebang := range []string{"", "#!jinja|yaml\n"} {
		templated := shebang + "base: {'role:{{ grains['role'] }}': [match: grain, 'hidden.{{ pillar['tier'] }}']}"
		lab.Check(t, l.WriteFile("srv/salt/top.sls", templated))
		top := mergedTop(t, admin)
		if !top.NeedsMinion || top.Items != nil || !top.Files[0].NeedsMinion || top.Files[1].NeedsMinion {
			t.Errorf("got %+v", top)
		}
		minionTop(t, admin, "web1", client.GetMinionTopParams{}, "base:hidden.gold by grain role:web")
	}
	checkRenderingIsMasked(t, l)
	lab.Check(t, l.WriteFile("srv/salt/top.sls", "base:\n  '*': ['{{ no }}']"))
	if top := minionTop(t, admin, "web1", client.GetMinionTopParams{}); top.Error == nil ||
		!strings.Contains(top.Error.Message, "Jinja variable 'no' is undefined; line 2") ||
		strings.Contains(top.Error.Message, "slsutil") {
		t.Errorf("got the error %+v", top.Error)
	}
	wantProblem(t, l.Login(t, "webops").Do(http.MethodGet, "/api/v1/minions/web1/top", ""),
		api.Forbidden, "pillar.items")
	lab.Check(t, l.StopMinion("web1"))
	wantProblem(t, admin.Do(http.MethodGet, "/api/v1/minions/web1/top", ""), api.Unavailable, "did not answer")
}

// checkRenderingIsMasked looks the rendering up in the ways that give a result without the job's arguments.
// Only a user with full access may do so at all.
func checkRenderingIsMasked(t *testing.T, l *lab.Lab) {
	renderings := &client.ListJobsParams{Fun: new("slsutil.renderer"), Housekeeping: new(true)}
	jobs, err := l.Login(t, "admin").ListJobsWithResponse(t.Context(), renderings)
	lab.Check(t, err)
	admin, jid := l.Login(t, "admin"), jobs.JSON200.Items[0].JID
	lookUp := func(more string) []byte {
		low := fmt.Sprintf(`{"client": "runner", "fun": "jobs.lookup_jid", "jid": %q%s}`, jid, more)
		return admin.Do(http.MethodPost, "/", low, "X-Auth-Token: "+admin.Token).Body
	}
	request := `{"kind": "runner", "fun": "jobs.lookup_jid", "arg": ["` + jid + `"], "wait": true}`
	wantProblem(t, l.Login(t, "viewer").Do(http.MethodPost, "/api/v1/jobs", request), api.Forbidden, "holds pillar")
	job := admin.Do(http.MethodPost, "/api/v1/jobs", request)
	for _, answer := range [][]byte{lookUp(""), lookUp(`, "ext_source": "local_cache"`), job.Body} {
		if text := string(answer); !strings.Contains(text, normalize.Mask) || strings.Contains(text, "hidden.gold") {
			t.Errorf("a lookup gave %s", text)
		}
	}
}
