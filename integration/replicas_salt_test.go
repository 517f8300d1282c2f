//go:build salt

package integration_test

import (
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
)

func TestReplicasMixTheLinks(t *testing.T) {
	t.Parallel()
	env := []string{"SALTGATE_WEBHOOK_SECRETS=" + hookSecret}
	r := lab.StartReplicas(t, lab.Options{Minions: 1},
		lab.GatewayOptions{Env: env}, lab.GatewayOptions{Env: env, Proxy: true})
	native, proxy := r.Gateways[0], r.Gateways[1]
	pairs := map[string][2]*lab.Gateway{
		"native to proxy": {native, proxy},
		"proxy to native": {proxy, native},
	}
	for name, pair := range pairs {
		t.Run("a login from "+name, func(t *testing.T) {
			for _, out := range pair {
				crossLinks(t, r, pair[0], pair[1], out)
			}
			before, c := saltTokens(t, r.At(native)), onReplica(t, pair[1], pair[0].Login(t, "viewer"))
			for _, path := range saltTokens(t, r.At(native)) {
				if !slices.Contains(before, path) {
					lab.Check(t, os.Remove(path))
				}
			}
			lab.Eventually(t, "the login to end with its Salt token", func() bool {
				return whoAmI(c).Status == http.StatusUnauthorized
			})
		})
	}
	jobIsHeard := func(t *testing.T) {
		l := eventLab{r.At(proxy)}
		id := l.awaitHook(t)
		job := jobsAs(t, l.Lab, "webops").submit(pingWeb)
		l.listen(t, "webops", jobTypes+"&jid="+job.JID, id).
			expect("job_started test.ping running", "job_return web1 succeeded", "job_ended test.ping succeeded")
	}
	lab.Eventually(t, "the native replica to lead", native.Leads)
	t.Run("events from a native leader", jobIsHeard)
	native.Stop()
	r.Leader(t)
	t.Run("events from a leader on the proxy link", jobIsHeard)
	lab.Check(t, native.Restart(t.Context()))
	lab.Eventually(t, "the native replica to lead again", native.Leads)
}

// crossLinks logs in on one replica, works on another, and logs out on either.
func crossLinks(t *testing.T, r *lab.Replicas, in, work, out *lab.Gateway) {
	before := saltTokens(t, r.At(in))
	login := in.Login(t, "webops")
	c := onReplica(t, work, login)
	response := c.Do("POST", "/api/v1/jobs", pingWeb)
	if !strings.Contains(string(response.Body), `"user":"webops"`) ||
		!strings.Contains(string(response.Body), `"status":"succeeded"`) {
		t.Errorf("the job gave %d %s", response.Status, response.Body)
	}
	wantProblem(t, c.Do("POST", "/api/v1/jobs", `{"tgt": "web1", "fun": "cmd.run", "arg": ["true"]}`),
		api.Forbidden, "")
	wantStatus(t, onReplica(t, out, login).Do("POST", "/api/v1/logout", ""), http.StatusNoContent)
	wantProblem(t, whoAmI(c), api.Unauthenticated, "not valid")
	wantProblem(t, whoAmI(login), api.Unauthenticated, "not valid")
	lab.Eventually(t, "the Salt token to be revoked", func() bool {
		return slices.Equal(saltTokens(t, r.At(in)), before)
	})

	admin := apiLogin(t, in, "admin").onReplica(work)
	admin.run(`[{"client": "runner", "fun": "test.arg", "arg": ["x"]}, {"client": "wheel", "fun": "key.list_all"}]`,
		`[{"args": ["x"], "kwargs": {}}, "<object>"]`)
}
