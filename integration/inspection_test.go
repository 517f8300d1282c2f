package integration_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
)

const inspectedPillar = `
db: {password: hunter2, ports: [5432]}
schedule:
  zealous: {function: test.ping, days: 365}
beacons:
  memusage: [{percent: 101%}, {interval: 3600}]
mine_functions:
  role: {mine_function: grains.get, key: role}
`

const inspectedConfig = `
schedule:
  yearly: {function: test.echo, args: [from the schedule], days: 365}
beacons:
  diskusage: [{/: 101%}, {interval: 3600}]
`

func TestInspectingAMinion(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{
		Minions: 1, SaltAPI: lab.RealSalt(), MinionConfig: inspectedConfig,
		Files: map[string]string{"srv/pillar/top.sls": "base: {'*': [site]}", "srv/pillar/site.sls": inspectedPillar},
	})
	admin, webops := jobsAs(t, l, "admin"), jobsAs(t, l, "webops")

	t.Run("the pillar is masked until it is revealed, which is audited", func(t *testing.T) {
		checkPillar(t, admin, true)
		wantProblem(t, webops.get("/minions/web1/pillar"), api.Forbidden, "pillar.items")
		wantProblem(t, admin.get("/minions/absent/pillar"), api.NotFound, "absent")
		token := decode[api.NewToken](t, admin.post("/tokens", `{"name": "wallboard"}`)).Secret
		wantProblem(t, l.Anonymous(t).Do(http.MethodGet, "/api/v1/minions/web1/pillar?reveal=true", "",
			"Authorization: Bearer "+token), api.Forbidden, "only reads")
		if lab.RealSalt() {
			proxy, err := l.StartGateway(t.Context(), lab.GatewayOptions{Proxy: true})
			lab.Check(t, err)
			t.Cleanup(proxy.Close)
			checkPillar(t, jobsAs(t, &lab.Lab{Master: l.Master, Gateway: proxy}, "admin"), false)
		}
	})
	t.Run("the mine", func(t *testing.T) {
		admin.submit(`{"tgt": "web1", "fun": "mine.update", "wait": true}`)
		wantJSON(t, "the mine", decode[api.Mine](t, admin.get("/minions/web1/mine")).Items,
			`[{"name":"role","value":"web","withheld":false}]`)
		wantProblem(t, webops.get("/minions/web1/mine"), api.Forbidden, "mine.get")
	})
	t.Run("schedules and beacons are listed and switched", func(t *testing.T) {
		checkSwitch(t, admin, "/disable")
		checkSwitch(t, admin, "/enable")
		for _, path := range []string{
			"/schedules/absent/run", "/schedules/absent/disable", "/beacons/absent/enable",
			"/schedules/zealous/disable", "/beacons/memusage/disable",
		} {
			if job := decode[api.Job](t, admin.post("/minions/web1"+path, "")); job.Status != api.JobFailed {
				t.Errorf("%s is %s", path, job.Status)
			}
		}
		wantProblem(t, webops.get("/minions/web1/schedules"), api.Forbidden, "")
		wantProblem(t, webops.post("/minions/web1/beacons/diskusage/disable", ""), api.Forbidden, "")
		if listed := decode[api.JobList](t, admin.get("/jobs?fun=*.list")).Items; len(listed) > 0 {
			t.Errorf("the history lists %d inspections", len(listed))
		}
	})
	t.Run("a disabled entry is run now", func(t *testing.T) {
		admin.post("/minions/web1/schedules/yearly/disable", "")
		admin.post("/minions/web1/schedules/yearly/run", "")
		lab.Eventually(t, "the scheduled job", func() bool {
			return slices.ContainsFunc(decode[api.JobList](t, admin.get("/jobs?fun=test.echo")).Items,
				func(job api.Job) bool {
					return orZero(job.Schedule) == "yearly" && job.Status == api.JobSucceeded
				})
		})
	})
	t.Run("running jobs", func(t *testing.T) {
		jid := admin.submit(`{"tgt": "web1", "fun": "test.sleep", "arg": [600]}`).JID
		lab.Eventually(t, "the job among the running", func() bool {
			return slices.ContainsFunc(decode[api.RunningJobs](t, admin.get("/minions/web1/running")).Items,
				func(job api.RunningJob) bool { return job.JID == jid && string(job.Arg) == "[600]" && job.PID != nil })
		})
		wantJSON(t, "the actions", decode[api.JobActions](t, admin.get("/jobs/"+jid+"/actions")),
			`{"kill":true,"rerun":[],"run_function":true}`)
		wantJSON(t, "a viewer's", decode[api.JobActions](t, jobsAs(t, l, "viewer").get("/jobs/"+jid+"/actions")),
			`{"kill":false,"rerun":[],"run_function":false}`)
		admin.post("/jobs/"+jid+"/kill", "")
	})
	t.Run("the release and the caller's rights", func(t *testing.T) {
		minion := decode[api.Minion](t, webops.get("/minions/web1"))
		if minion.Salt == nil || minion.Salt.Relation != "same" || *minion.Can != (api.MinionPermissions{}) {
			t.Errorf("webops reads %+v and %+v", minion.Salt, minion.Can)
		}
	})
	t.Run("a minion that is down", func(t *testing.T) {
		lab.Check(t, l.StopMinion("web1"))
		wantProblem(t, admin.get("/minions/web1/beacons"), api.Unavailable, "did not answer")
	})
}

func checkPillar(t *testing.T, admin jobsAPI, cached bool) {
	t.Helper()
	reveals := func() int {
		return len(decode[api.AuditList](t, admin.get("/audit?action=pillar_reveal&minion=web1")).Items)
	}
	masked := decode[api.Pillar](t, admin.get("/minions/web1/pillar"))
	if text := string(masked.Data); !strings.Contains(text, `"ports":["********"]`) || strings.Contains(text, "hunter2") {
		t.Errorf("the masked pillar is %s", text)
	}
	if (masked.CachedAt != nil) != cached || reveals() != 0 {
		t.Errorf("it was cached at %v, and revealed %d times", masked.CachedAt, reveals())
	}
	whole := decode[api.Pillar](t, admin.get("/minions/web1/pillar?reveal=true"))
	if !strings.Contains(string(whole.Data), `"password":"hunter2"`) || reveals() != 1 {
		t.Errorf("the pillar is %s, and was revealed %d times", whole.Data, reveals())
	}
}

func checkSwitch(t *testing.T, admin jobsAPI, verb string) {
	t.Helper()
	for _, path := range []string{"/schedules/yearly", "/beacons/diskusage"} {
		if job := decode[api.Job](t, admin.post("/minions/web1"+path+verb, "")); job.Status != api.JobSucceeded {
			t.Errorf("%s%s gave %s", path, verb, job.Returns.Items[0].Value)
		}
	}
	var got []any
	for _, entry := range decode[api.MinionSchedules](t, admin.get("/minions/web1/schedules")).Items {
		got = append(got, []any{entry.Name, entry.Fun, entry.Enabled, entry.InPillar})
	}
	for _, beacon := range decode[api.Beacons](t, admin.get("/minions/web1/beacons")).Items {
		hasSettings := strings.Contains(string(beacon.Settings), "101%")
		got = append(got, []any{beacon.Name, hasSettings, beacon.Enabled, beacon.InPillar})
	}
	wantJSON(t, "the lists after "+verb, got,
		fmt.Sprintf(`[["yearly","test.echo",%t,false],["zealous","test.ping",true,true],`+
			`["diskusage",true,%[1]t,false],["memusage",true,true,true]]`, verb == "/enable"))
}
