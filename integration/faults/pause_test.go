package faults_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/normalize/value"
)

// gatherTimeout is how long the minions have to answer a find_job.
const gatherTimeout = 5 * time.Second

func TestSaltgateIsPausedWhileMinionsAnswer(t *testing.T) {
	t.Parallel()
	m, err := lab.StartMaster(t.Context(), lab.Options{
		Minions: 2, SaltAPI: lab.RealSalt(),
		MasterConfig: fmt.Sprintf("{timeout: 1, gather_job_timeout: %v}", gatherTimeout.Seconds()),
	})
	lab.Check(t, err)
	t.Cleanup(m.Close)
	t.Run("native", func(t *testing.T) { checkAPause(t, m, lab.GatewayOptions{}) })
	if lab.RealSalt() { // The simulator has no salt-api.
		t.Run("proxy", func(t *testing.T) { checkAPause(t, m, lab.GatewayOptions{Proxy: true}) })
	}
}

// checkAPause lets the time for a find_job's answer run out while saltgate is stopped.
// The answer meanwhile waits in its socket.
func checkAPause(t *testing.T, m *lab.Master, options lab.GatewayOptions) {
	g, err := m.StartGateway(t.Context(), options)
	lab.Check(t, err)
	t.Cleanup(g.Close)
	admin := login(t, g, "admin")
	admin.awaitRecovery()

	resumeMinion := m.StallMinion(t, "db1") // It is the rollout's first wave.
	waiting := make(chan []attempt, 1)
	before := readLedger(t, m)
	go func() { waiting <- admin.attemptAll(t.Context(), v1Wait, dialectWait) }()
	rollout := admin.attempt(v1Rollout)
	if !rollout.ok() {
		t.Fatalf("a rollout got %v", rollout.answer)
	}
	var jids []string
	lab.Eventually(t, "db1 to be asked about the jobs", func() bool {
		jids = readLedger(t, m).jidsSince(before)
		return len(jids) >= 3 && probed(t, m, jids)
	})
	time.Sleep(time.Second) // The master acknowledges the question, which starts the time for its answer.

	resumeGateway := g.Stall(t)
	timeIsUp := time.After(gatherTimeout + time.Second)
	resumeMinion()
	for _, jid := range jids {
		lab.Eventually(t, "db1's return", func() bool { return hasStoredReturn(m, jid, "db1") })
	}
	<-timeIsUp
	resumeGateway()

	attempts := <-waiting
	if job := decoded[api.Job](attempts[0].answer); job.Status != api.JobSucceeded {
		t.Errorf("a caller of /api/v1 got %v", attempts[0].answer)
	}
	returns := decoded[struct{ Return [1]map[string]any }](attempts[1].answer).Return[0]
	if returns["db1"] != attempts[1].mark {
		t.Errorf("a caller of salt-api's route got %v", attempts[1].answer)
	}
	ended := decoded[api.Rollout](rollout.answer)
	lab.Eventually(t, "the rollout to end", func() bool {
		ended = must[api.Rollout](admin, "GET /api/v1/rollouts/"+ended.ID, "")
		return ended.Status != api.RolloutRunning
	})
	if ended.Status != api.RolloutSucceeded {
		t.Errorf("the rollout is %s", ended.Status)
	}
	published := readLedger(t, m)
	for _, a := range append(attempts, rollout) {
		published.judge(t, a)
	}
}

// jidsSince gives the jobs on db1 that an earlier ledger lacks.
func (l ledger) jidsSince(earlier ledger) (jids []string) {
	for mark, published := range l {
		for _, p := range published {
			if earlier[mark] == nil && slices.Contains(p.minions, "db1") {
				jids = append(jids, p.jid)
			}
		}
	}
	return jids
}

// probed reports whether the master has published a question about each job: a find_job, or a later saltutil.running.
func probed(t *testing.T, m *lab.Master, jids []string) bool {
	paths, err := filepath.Glob(filepath.Join(jobCache(m), "*", "*", ".load.p"))
	lab.Check(t, err)
	unasked := slices.Clone(jids)
	for _, path := range paths {
		packed, _ := os.ReadFile(path) // A job that is just being stored is left out.
		stored, _ := value.Unpack(packed)
		load, _ := stored.(*value.Map)
		unasked = slices.DeleteFunc(unasked, func(jid string) bool {
			if load.Text("fun") == "saltutil.running" {
				return load.Text("jid") > jid
			}
			return load.Text("fun") == "saltutil.find_job" && slices.Contains(value.Strings(load.Get("arg")), jid)
		})
	}
	return len(unasked) == 0
}

func hasStoredReturn(m *lab.Master, jid, minion string) bool {
	sum := fmt.Sprintf("%x", sha256.Sum256([]byte(jid)))
	_, err := os.Stat(filepath.Join(jobCache(m), sum[:2], sum[2:], minion, "return.p"))
	return err == nil
}
