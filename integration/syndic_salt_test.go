//go:build salt

package integration_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/salttest"
)

// startSyndic puts a master with the minion low1 below a lab's. Its syndic is called syn1, and runs no minion.
func startSyndic(t *testing.T, top *lab.Lab) *lab.Daemon {
	t.Helper()
	above, err := config.Load(top.ConfigDir)
	lab.Check(t, err)
	lower, err := lab.StartMaster(t.Context(), lab.Options{
		Minions: 1, MinionConfig: "id: low1",
		MasterConfig: fmt.Sprintf("id: syn1\nsyndic_master: 127.0.0.1\nsyndic_master_port: %d", above.RetPort),
		Files: map[string]string{"master/minion": fmt.Sprintf(
			"root_dir: $ROOT/master\nid: syn1\nuser: %s\nenable_fqdns_grains: False\npublish_port: %v",
			above.User, above.Opts.Get("publish_port"))},
	})
	lab.Check(t, err)
	t.Cleanup(lower.Close)
	syndic := lab.StartDaemon(t, exec.Command(salttest.Installed("").Program("salt-syndic"), "-c", lower.ConfigDir))
	syndic.Await(t, func() bool {
		_, err := top.Command(t.Context(), "salt", "--timeout=5", "-L", "low1", "test.ping")
		return err == nil
	})
	return syndic
}

func TestVerdictsWithASyndic(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{
		Minions: 1, MasterConfig: "order_masters: True\ntimeout: 2\ngather_job_timeout: 2",
	})
	syndic := startSyndic(t, l)
	c, r := jobsAs(t, l, "admin"), rolloutsOf(t, l, "admin")
	ping := func(tgtType, tgt, want string) []string {
		t.Helper()
		job := c.submit(`{"tgt": %q, "tgt_type": %q, "fun": "test.ping", "wait": true}`, tgt, tgtType)
		c.verdict(job, want)
		return job.SilentSyndics
	}
	run := func(status int, want string, args ...string) {
		t.Helper()
		login := []string{"SALTGATE_URL=" + l.Gateway.URL, "SALTGATE_TOKEN=" + c.Token}
		printed, got := saltgate(t, login, append([]string{"run"}, args...)...)
		if got != status || !strings.Contains(printed, want) || strings.Contains(printed, "no accepted key") {
			t.Errorf("%q: want status %d and %q, got %d and\n%s", args, status, want, got, printed)
		}
	}

	ping("glob", "*", "succeeded low1:succeeded web1:succeeded")
	ping("glob", "web*", "succeeded web1:succeeded") // The syndic says nothing of this job, and answers the roll call.
	run(0, "low1: succeeded", "-L", "low1,web1", "test.ping", "--batch-size", "1")
	run(3, "no minion matches", "wbe*", "test.ping")
	const onAll = `{"tgt": "*", "fun": "test.true", "batch_size": "2"}`
	r.want(r.until(r.call("POST", "", onAll).ID, stopped), "succeeded low1+web1:succeeded []")

	rebuilt, err := l.StartGateway(t.Context(), lab.GatewayOptions{})
	lab.Check(t, err)
	t.Cleanup(rebuilt.Close)
	fresh := jobsAPI{rebuilt.Login(t, "admin"), t}
	fresh.verdict(fresh.submit(`{"tgt": "web*", "fun": "test.ping", "wait": true}`), "succeeded web1:succeeded")

	syndic.Kill()
	wantJSON(t, "the silent syndics", ping("pcre", "web1|low1", "incomplete web1:succeeded"), `["syn1"]`)
	ping("list", "web1,low1", "incomplete low1:unknown web1:succeeded")
	ping("list", "web1", "succeeded web1:succeeded")
	rollout := r.until(r.call("POST", "", onAll).ID, stopped)
	if rollout.Status != "incomplete" || fmt.Sprint(rollout.LeftOut) != "[syn1]" {
		t.Errorf("a rollout past a dead syndic is %s, and leaves out %v", rollout.Status, rollout.LeftOut)
	}
}
