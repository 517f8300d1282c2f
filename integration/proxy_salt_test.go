//go:build salt

package integration_test

import (
	"bytes"
	"net/http"
	"slices"
	"testing"

	"github.com/saltgate/saltgate/integration/contract"
	"github.com/saltgate/saltgate/integration/lab"
)

func TestOverSaltAPI(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{SaltAPI: true, Gateway: lab.GatewayOptions{Proxy: true}})
	admin := l.Login(t, "admin")

	t.Run("the contract", func(t *testing.T) {
		// Through salt-api, only the extension can tell a file's time, size and ETag.
		needExtension := []string{"files/detail", "files/runner-detail"}
		replayContract(t, l.Gateway.URL, func(c contract.Case) bool { return !slices.Contains(needExtension, c.ID()) })
	})

	t.Run("a return that ends the upstream's stream still arrives", func(t *testing.T) {
		job := admin.Do(http.MethodPost, "/api/v1/jobs",
			`{"fun": "slsutil.deserialize", "arg": ["yaml", "!!binary /w=="], "tgt": "web1", "wait": true}`)
		if !bytes.Contains(job.Body, []byte(`{"$bytes":"/w=="}`)) {
			t.Errorf("got %d %s", job.Status, job.Body)
		}
		lab.Eventually(t, "the history is current again", l.Gateway.Ready)
		wantEcho(t, admin, "after the gap")
	})

	t.Run("a restart of the master", func(t *testing.T) {
		lab.Check(t, l.Restart(t.Context()))
		lab.Eventually(t, "the gateway is ready again", l.Gateway.Ready)
		wantEcho(t, admin, "after the restart")
	})
}
