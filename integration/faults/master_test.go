package faults_test

import (
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/internal/salt/link/protocol"
)

// front is a gateway on one link, with a listener in each dialect.
type front struct {
	caller
	typed, raw *stream
}

// frontsOf puts a gateway on each link that the master has: the simulator has no salt-api.
func frontsOf(t *testing.T, m *lab.Master) (fronts []front) {
	for _, proxy := range slices.Compact([]bool{false, lab.RealSalt()}) {
		g, err := m.StartGateway(t.Context(), lab.GatewayOptions{
			Proxy: proxy, Args: []string{"--master-timeout", "8s"},
		})
		lab.Check(t, err)
		t.Cleanup(g.Close)
		c := login(t, g, "admin")
		fronts = append(fronts, front{c, c.listen("/api/v1/events"), c.listen("/events")})
	}
	return fronts
}

// publishAll asks for a job on each link and in each way at once, and gives the answers when they have all come.
func publishAll(fronts []front) (wait func() []attempt) {
	ways := []way{v1Async, v1Wait, dialectAsync, dialectWait}
	attempts := make([]attempt, len(fronts)*len(ways))
	var callers sync.WaitGroup
	for i := range attempts {
		callers.Go(func() { attempts[i] = fronts[i/len(ways)].attempt(ways[i%len(ways)]) })
	}
	return func() []attempt { callers.Wait(); return attempts }
}

func wantTurnedAway(t *testing.T, attempts []attempt) []attempt {
	t.Helper()
	for _, a := range attempts {
		if !a.turnedAway() {
			t.Errorf("%s %s got %v, want a 503 with Retry-After", a.route, a.mark, a.answer)
		}
	}
	return attempts
}

func TestTheMasterFailsDuringAPublish(t *testing.T) {
	t.Parallel()
	m, err := lab.StartMaster(t.Context(), lab.Options{
		Minions: 1, SaltAPI: lab.RealSalt(), MasterConfig: "{timeout: 2, gather_job_timeout: 3}",
	})
	lab.Check(t, err)
	t.Cleanup(m.Close)
	fronts := frontsOf(t, m)
	var attempts []attempt
	recovered := func() {
		for _, f := range fronts {
			f.awaitRecovery()
		}
	}
	toldOfTheGap := func() {
		for _, f := range fronts {
			f.typed.await(t, "event: gap")
			f.raw.await(t, "tag: saltgate/gap")
		}
	}

	// It stalls for longer than salt-api waits before it sends a job again. Later jobs are kept from it.
	recovered()
	lab.Check(t, m.Stall())
	stalled := time.Now()
	attempts = append(attempts, publishAll(fronts)()...)
	time.Sleep(time.Until(stalled.Add(protocol.StallAfter + time.Second)))
	attempts = append(attempts, wantTurnedAway(t, publishAll(fronts)())...)
	lab.Check(t, m.Resume())
	recovered()

	// It crashes with jobs that it has taken and not yet published.
	lab.Check(t, m.Stall())
	answers := publishAll(fronts)
	time.Sleep(time.Second / 2)
	m.Crash()
	attempts = append(attempts, answers()...)
	toldOfTheGap()
	attempts = append(attempts, wantTurnedAway(t, publishAll(fronts)())...)
	lab.Check(t, m.Restart(t.Context()))
	recovered()

	// It is stopped and started under load.
	answers = publishAll(fronts)
	lab.Check(t, m.Stop())
	toldOfTheGap()
	lab.Check(t, m.Restart(t.Context()))
	attempts = append(attempts, answers()...)
	recovered()

	for _, f := range fronts {
		last := f.attempt(v1Wait)
		f.typed.await(t, last.mark)
		f.raw.await(t, last.mark)
		f.awaitRest()
	}
	published := readLedger(t, m)
	for _, a := range attempts {
		published.judge(t, a)
		if a.err != nil {
			t.Errorf("%s got no answer: %v", a.route, a.err)
		}
	}
}
