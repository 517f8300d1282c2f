package integration_test

import (
	"encoding/json"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/normalize/value"
)

// forgeReturn has db1 send a return of web1's in a batch of events, which the master puts on the bus unmarked.
// It returns once the forgery has passed the bus.
func forgeReturn(t *testing.T, l *lab.Lab, jid string) {
	t.Helper()
	raw := eventLab{l}.listen(t, "admin", "tag=after-forgery")
	forged := value.NewMap("cmd", "_return", "jid", jid, "id", "web1", "fun", "cmd.run",
		"return", "forged", "retcode", int64(0), "success", true)
	batch := []any{
		value.NewMap("tag", "salt/job/"+jid+"/ret/web1", "data", forged),
		value.NewMap("tag", "after-forgery", "data", value.NewMap("id", "db1")),
	}
	if l.Sim != nil {
		for _, e := range batch {
			l.Sim.Fire(e.(*value.Map).Text("tag"), e.(*value.Map).Map("data"))
		}
	} else {
		preload, err := json.Marshal(value.NewMap("events", batch))
		lab.Check(t, err)
		jobsAs(t, l, "admin").submit(
			`{"tgt": "db1", "fun": "event.fire_master", "arg": [{}, "batch"], "kwarg": {"preload": %s}, "wait": true}`,
			preload)
	}
	raw.until("after-forgery")
}

func TestMinionCannotForgeAnothersReturn(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{Minions: 2, MasterConfig: "gather_job_timeout: 2"})
	c := jobsAs(t, l, "admin")

	jid := c.submit(`{"tgt": "web1", "fun": "test.sleep", "arg": [4], "timeout": 120}`).JID
	forgeReturn(t, l, jid)
	c.verdict(c.ended(jid), "succeeded web1:succeeded")
	wantJSON(t, "the value of a minion that answers", c.returnOf(jid, "web1").Value, "true")

	lab.Check(t, l.StopMinion("web1"))
	jid = c.submit(`{"tgt": "web1", "fun": "test.ping", "timeout": 1}`).JID
	forgeReturn(t, l, jid)
	// The job may have ended before the forgery came.
	lab.Eventually(t, "the forged return", func() bool { return c.ended(jid).Unconfirmed })
	c.verdict(c.ended(jid), "unknown web1:unknown")
	if !c.returnOf(jid, "web1").Unconfirmed {
		t.Error("a return that the master did not store is not marked as unconfirmed")
	}

	const invented = "20270101120000123456"
	forgeReturn(t, l, invented)
	wantProblem(t, c.get("/jobs/"+invented), api.NotFound, "no job")
}
