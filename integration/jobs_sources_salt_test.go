//go:build salt

package integration_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/openapi/client"
)

const everySource = `
reactor: [{poke: [$ROOT/srv/react.sls]}]
loop_interval: 1
schedule:
  nightly: {function: state.orchestrate, args: [orch], seconds: 3600, run_on_start: True}
`

func TestJobsSayWhatStartedThem(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{Minions: 1, Files: map[string]string{
		"srv/react.sls": "a: {local.test.echo: [{tgt: web1}, {args: [{text: reacted}]}]}\n" +
			"b: {runner.test.arg: [{args: [{x: 1}]}]}",
		"srv/salt/orch.sls": "step: {salt.function: [{name: test.echo}, {tgt: web1}, {arg: [orchestrated]}]}\n" +
			"bad: test.fail_without_changes",
		"srv/salt/slow.sls": "slow: {cmd.run: [{name: sleep 1}]}",
	}})
	lab.Check(t, l.Configure(everySource))
	lab.Check(t, l.Restart(t.Context()))
	lab.Eventually(t, "the gateway", l.Gateway.Ready)
	c := jobsAs(t, l, "admin")

	c.submit(`{"tgt": "web1", "fun": "schedule.add", "arg": ["hourly"], "wait": true,
		"kwarg": {"function": "state.apply", "job_args": ["slow"], "hours": 1}}`)
	c.submit(`{"tgt": "web1", "fun": "schedule.run_job", "arg": ["hourly"], "wait": true}`)
	typeSalt(t, l, "web1", "test.echo", "typed")
	_, err := l.SaltCall(t.Context(), "web1", "event.send", "poke")
	lab.Check(t, err)
	_, err = l.SaltRun(t.Context(), "test.stdout_print")
	lab.Check(t, err)

	found := map[string]client.Job{}
	for _, want := range []string{
		`schedule.add ["hourly"] api`, `test.echo ["typed"] cli`, `test.stdout_print [] cli`,
		`event.send ["poke"] salt-call`,
		`test.echo [] reactor`, `test.arg [] reactor`, `test.echo ["orchestrated"] orchestration`,
		`state.apply ["slow"] schedule`, `state.orchestrate ["orch"] schedule`,
	} {
		lab.Eventually(t, "the job "+want, func() bool {
			for _, job := range c.page(client.ListJobsParams{}).Items {
				found[fmt.Sprintf("%s %s %s", orZero(job.Fun), job.Arg, orZero(job.Source))] = job
			}
			return found[want].JID != ""
		})
	}

	onMinion := found[`state.apply ["slow"] schedule`]
	if orZero(onMinion.Schedule) != "hourly" || orZero(onMinion.DurationMs) < 1000 {
		t.Errorf("the minion's scheduled job lacks its name or its duration: %s",
			c.get("/jobs/"+onMinion.JID+"/returns").Body)
	}
	wantJSON(t, "the duration of a salt-call without states", found[`event.send ["poke"] salt-call`].DurationMs, "null")
	onMaster := found[`state.orchestrate ["orch"] schedule`]
	c.verdict(onMaster, "failed (master):failed")
	if orZero(onMaster.Schedule) != "nightly" || !onMaster.Unconfirmed {
		t.Errorf("the master's scheduled job lacks its name, or is not unconfirmed: %+v", onMaster)
	}
	wantProblem(t, c.post("/jobs/"+onMaster.JID+"/rerun", `{"on": "all"}`), api.Conflict, "made it up")

	c.submit(`{"tgt": "web1", "fun": "event.fire_master", "arg": [{}, "batch"], "wait": true, "kwarg": {"preload":
		{"events": [{"tag": "__schedule_return", "data": {"cmd": "_return", "id": "web1", "jid": "req", "schedule": "x",
		"fun": "state.highstate", "fun_args": ["forged"], "return": {}, "retcode": 0, "success": true}}]}}}`)
	lab.Eventually(t, "the forged job", func() bool {
		return len(c.jids(client.ListJobsParams{Fun: new("state.highstate")})) == 1
	})
	c.verdict(c.page(client.ListJobsParams{Fun: new("state.highstate")}).Items[0], "unknown (master):unknown")
	if minion := c.get("/minions/web1").Body; strings.Contains(string(minion), `"compliant"`) {
		t.Errorf("a forged job has set the compliance: %s", minion)
	}
}
