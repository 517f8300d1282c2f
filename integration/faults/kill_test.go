package faults_test

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
)

// load is callers who ask for jobs in every way, whatever happens to the gateway.
type load struct {
	caller
	accepted atomic.Int64

	mu       sync.Mutex
	attempts []attempt
}

// work sends jobs until ctx ends. One with an idempotency key is repeated until the gateway answers, as a careful
// client does.
func (l *load) work(ctx context.Context, name string) {
	random, longestPause := seeded(name), 40*time.Millisecond
	if lab.RealSalt() {
		longestPause = time.Second // A real minion forks for each job.
	}
	for ctx.Err() == nil {
		a := attempt{way: pick(random, v1Async, v1Wait, v1Slow, v1Rollout, dialectAsync, dialectWait), mark: newMark()}
		var key []string
		if a.route != "POST /" && random.IntN(2) == 0 {
			key = []string{"Idempotency-Key: " + a.mark}
		}
		for again := true; again; again = key != nil && (a.err != nil || a.turnedAway()) && l.t.Context().Err() == nil {
			a.answer = l.try(a.route, fmt.Sprintf(a.body, a.mark), key...)
			time.Sleep(time.Duration(random.Int64N(int64(longestPause))))
		}
		if a.ok() {
			l.accepted.Add(1)
		}
		l.mu.Lock()
		l.attempts = append(l.attempts, a)
		l.mu.Unlock()
	}
}

func TestKilledAtRandomMomentsUnderLoad(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{Gateway: lab.GatewayOptions{Unready: true}})
	jobs := &load{caller: login(t, l.Gateway, "admin")}
	busy, stop := context.WithCancel(t.Context())
	var callers sync.WaitGroup
	t.Cleanup(callers.Wait)
	for i := range 4 {
		callers.Go(func() { jobs.work(busy, "caller "+strconv.Itoa(i)) })
	}
	random, kills := seeded("kills"), sized(6, 100)
	for range kills {
		// Counting jobs, not time, gives a slow machine the same load. At none, the kill hits the start.
		enough := jobs.accepted.Load() + int64(random.IntN(20))
		lab.Eventually(t, "jobs to be accepted", func() bool { return jobs.accepted.Load() >= enough })
		time.Sleep(time.Duration(random.IntN(30_000)) * time.Microsecond)
		l.Gateway.Kill()
		lab.Check(t, l.Gateway.Restart(t.Context()))
	}
	stop()
	callers.Wait()
	lab.Eventually(t, "every rollout to be over", func() bool {
		running := func(r api.Rollout) bool { return r.Status == api.RolloutRunning }
		return !slices.ContainsFunc(listAll[api.Rollout](jobs.caller, "/rollouts?"), running)
	})
	jobs.awaitRest()

	published, trail := readLedger(t, l.Master), auditedJobs(jobs.caller)
	for _, a := range jobs.attempts {
		published.judge(t, a)
		checkTrail(t, a, published[a.mark], trail[a.mark])
	}
	total := checkHistory(jobs.caller, published)
	t.Logf("%d kills, %d requests, %d accepted, %d jobs published",
		kills, len(jobs.attempts), jobs.accepted.Load(), total)
}

// checkHistory wants each published job listed once, with each return that the master has. It gives their number.
func checkHistory(c caller, published ledger) (total int) {
	listed := map[string][]api.Job{}
	for _, job := range listAll[api.Job](c, "/jobs?user=admin") {
		listed[job.JID] = append(listed[job.JID], job)
	}
	for mark, jobs := range published {
		for _, p := range jobs {
			total++
			if len(listed[p.jid]) != 1 {
				c.t.Errorf("job %s (%s) is listed %d times", p.jid, mark, len(listed[p.jid]))
				continue
			}
			checkReturns(c, mark, p, listed[p.jid][0].Status)
		}
	}
	return total
}

func checkReturns(c caller, mark string, p publication, status api.JobStatus) {
	var indexed []string
	for _, r := range listAll[api.Return](c, "/jobs/"+p.jid+"/returns?") {
		if text := string(r.Value); text == strconv.Quote(mark) || text == `""` {
			indexed = append(indexed, r.Minion)
		}
	}
	if status == api.JobSucceeded && slices.Equal(indexed, p.minions) {
		return
	}
	// A real minion under load may answer late, or never.
	silent := lab.RealSalt() && status == api.JobIncomplete && len(p.answered) < len(p.minions)
	missing := func(minion string) bool { return !slices.Contains(indexed, minion) }
	if silent && !slices.ContainsFunc(p.answered, missing) {
		c.t.Logf("job %s is rightly incomplete: the master has the returns of %q, of %q", p.jid, p.answered, p.minions)
		return
	}
	c.t.Errorf("job %s is %s, with the returns of %q; the master has those of %q, of %q",
		p.jid, status, indexed, p.answered, p.minions)
}

// auditedJobs gives, by mark, the records that say a job was or may have been sent.
func auditedJobs(c caller) map[string][]api.AuditRecord {
	trail := map[string][]api.AuditRecord{}
	for _, record := range listAll[api.AuditRecord](c, "/audit?action=job") {
		mark := string(markForm.Find(record.Arg))
		if record.Outcome == api.AuditAccepted || record.Outcome == api.AuditUnknown {
			trail[mark] = append(trail[mark], record)
		}
	}
	return trail
}

// checkTrail wants a record of each job that ran, and no more than one of each that was asked for.
func checkTrail(t *testing.T, a attempt, published []publication, records []api.AuditRecord) {
	t.Helper()
	sure := 0
	for _, record := range records {
		if record.Outcome == api.AuditAccepted {
			sure++
		}
	}
	if sure > len(published) || len(records) < len(published) || a.way != v1Rollout && len(records) > 1 {
		t.Errorf("%s %s was published as %v, and has %d audit records, of which %d say accepted",
			a.route, a.mark, published, len(records), sure)
	}
}
