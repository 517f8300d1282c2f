package lab_test

import (
	"net/http"
	"os"
	"testing"

	"github.com/saltgate/saltgate/integration/lab"
)

func TestGatewayAndMasterCanBeStoppedAndStarted(t *testing.T) {
	l := lab.Start(t, lab.Options{Minions: lab.NoMinions})
	c := l.Login(t, "viewer")

	l.Gateway.Kill()
	if l.Gateway.Ready() {
		t.Error("a killed gateway answers")
	}
	lab.Check(t, l.Gateway.Restart(t.Context()))
	if me := c.Do(http.MethodGet, "/api/v1/me", ""); me.Status != http.StatusOK {
		t.Errorf("the gateway came back without its data: %s", me.Body)
	}

	lab.Check(t, l.Stop())
	lab.Eventually(t, "the gateway to miss the master", func() bool { return !l.Gateway.Ready() })
	lab.Check(t, l.Restart(t.Context()))
	lab.Eventually(t, "the gateway to find the master", l.Gateway.Ready)

	l.Close()
	for _, dir := range []string{l.Root, l.Gateway.DataDir} {
		if _, err := os.Stat(dir); !os.IsNotExist(err) {
			t.Errorf("%s remains: %v", dir, err)
		}
	}
}
