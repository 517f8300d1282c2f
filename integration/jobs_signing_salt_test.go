//go:build salt

package integration_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/integration/lab"
)

// TestTheAdviceOnSignedReturns runs the settings that the manual gives, and checks what it says of them.
func TestTheAdviceOnSignedReturns(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../docs/verdicts.md")
	lab.Check(t, err)
	adviceBlock := regexp.MustCompile("(?s)# On the master\n(.*?)# On each minion\n(.*?)```")
	advice := adviceBlock.FindStringSubmatch(string(page))
	if advice == nil {
		t.Fatal("the manual has no settings")
	}
	// web1 follows the advice, db1 signs and keeps the schedule of its mine, and cache1 does not sign.
	l := lab.Start(t, lab.Options{
		Minions: 3, MasterConfig: advice[1] + fmt.Sprintf("timeout: 1\ngather_job_timeout: %d\n", gatherSeconds()),
		Files: map[string]string{
			"srv/salt/top.sls":        "base: {'*': [fine]}",
			"srv/salt/fine.sls":       "fine: test.nop",
			"web1/minion.d/sign.conf": advice[2],
			"db1/minion.d/sign.conf":  "minion_sign_messages: True\n",
		},
	})
	c := jobsAs(t, l, "admin")
	ping := c.submit(`{"tgt": "*", "fun": "test.ping", "wait": true}`)
	c.verdict(ping, "incomplete cache1:no_response db1:succeeded web1:succeeded")
	if !strings.Contains(l.Log("master"), "no signature in this payload from cache1") {
		t.Error("the master did not drop the unsigned return")
	}

	highstate := c.submit(`{"tgt": "web1,db1", "tgt_type": "list", "fun": "state.apply", "wait": true}`)
	c.verdict(highstate, "failed db1:failed web1:succeeded")
	if value := string(c.returnOf(highstate.JID, "db1").Value); !strings.Contains(value, "datetime") {
		t.Errorf("a minion with a schedule gave %s", value)
	}

	// web1 signs a return that names cache1 as its resource.
	c.submit(`{"tgt": "web1", "fun": "event.fire_master", "arg": [{}, "none"], "wait": true, "kwarg": {"preload":
		{"cmd": "_return", "jid": %q, "fun": "test.ping", "return": true, "retcode": 0, "resource_id": "cache1"}}}`,
		ping.JID)
	want := "incomplete cache1:no_response db1:succeeded web1:succeeded"
	if lab.Release().RunsJobsOnResources() {
		want = "succeeded cache1:succeeded db1:succeeded web1:succeeded"
	}
	c.verdict(c.job(ping.JID), want)
}
