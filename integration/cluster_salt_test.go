//go:build salt

package integration_test

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/internal/salt/salttest"
)

const clusterRelease = "3008.7"

// clusterNode gives a master's settings in a cluster of two on this host. Both have the lab's ports and its cache.
func clusterNode(self, peer, poolPort string) string {
	return strings.NewReplacer("SELF", self, "PEER", peer, "PORT", poolPort).Replace(`
id: SELF
interface: SELF
cluster_id: lab
cluster_peers: [PEER]
cluster_pool_port: PORT
cluster_pki_dir: $ROOT/cluster-pki
worker_threads: 3
timeout: 3
gather_job_timeout: 8
`)
}

func TestAFrozenPeerOfAClusterSilencesNobody(t *testing.T) {
	t.Parallel()
	poolPort := strconv.Itoa(lab.FreePort())
	var peer *lab.Daemon
	startPeer := func(m *lab.Master) error {
		first, err := os.ReadFile(m.Path("master/master"))
		if err != nil {
			return err
		}
		own := "pki_dir: /peer/pki\nsock_dir: /peer/sock\npidfile: /peer/master.pid\n" // These are below root_dir.
		err = errors.Join(
			// Masters that start together fail if both make a folder.
			os.MkdirAll(m.Path("cluster-pki"), 0o700),
			os.MkdirAll(m.Path("master/var/cache/salt/master"), 0o700),
			m.WriteFile("peer/master", string(first)),
			m.WriteFile("peer/master.d/lab.conf", clusterNode("127.0.0.2", "127.0.0.1", poolPort)+own))
		peer = lab.StartDaemon(t,
			exec.Command(salttest.Installed(clusterRelease).Program("salt-master"), "-c", m.Path("peer")))
		return err
	}
	l := lab.Start(t, lab.Options{
		Minions: 2, Release: clusterRelease, MasterConfig: clusterNode("127.0.0.1", "127.0.0.2", poolPort),
		Files: map[string]string{"db1/minion.d/peer.conf": "master: 127.0.0.2"}, Prepare: startPeer,
	})
	c := jobsAs(t, l, "admin")
	const onBoth = `{"tgt": "*", "fun": "test.true", "wait": true}`
	lab.Eventually(t, "both minions to answer", func() bool { return c.submit(onBoth).Status == "succeeded" })

	resume := peer.Stall(t)
	job := c.submit(onBoth)
	c.verdict(job, "unknown db1:unknown web1:succeeded")
	wantProblem(t, c.post("/jobs/"+job.JID+"/rerun", `{"on": "silent"}`), api.Conflict, "")
	apiRefused(t, c.Do("GET", "/readyz", ""), 503, "127.0.0.2 does not answer")
	resume()
	lab.Eventually(t, "the late return", func() bool { return c.job(job.JID).Status == "succeeded" })
	lab.Eventually(t, "the gateway to be ready", l.Gateway.Ready)

	lab.Check(t, l.StopMinion("db1"))
	c.verdict(c.submit(onBoth), "incomplete db1:no_response web1:succeeded")
}
