package integration_test

import (
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
)

// Only the simulator can be made to lose an acknowledgement.
func TestJobWhoseAcknowledgementIsLost(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{
		Simulator: true, Minions: 1, Gateway: lab.GatewayOptions{Args: []string{"--master-timeout", "3s"}},
	})
	c := jobsAs(t, l, "admin")
	const body = `{"fun": "test.echo", "arg": ["once"], "tgt": "web1", "wait": true}`
	l.Sim.SwallowAck("test.echo")
	wantProblem(t, c.post("/jobs", body, "Idempotency-Key: k"), api.OutcomeUnknown, "")
	l.Gateway.Kill()
	lab.Check(t, l.Gateway.Restart(t.Context()))
	c.verdict(c.submitOnce(new("k"), body), "succeeded web1:succeeded")
	if runs := l.Sim.Runs("web1", "test.echo"); runs != 1 {
		t.Errorf("the job ran %d times", runs)
	}
}
