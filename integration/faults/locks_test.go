package faults_test

import (
	"context"
	"database/sql"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	_ "modernc.org/sqlite" // The test opens the gateway's database as another program would.

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
)

// hangsAfter is how long a request may go unanswered before it counts as hanging. The lock is held for all that time.
const hangsAfter = 30 * time.Second

func TestAnotherProgramLocksSQLite(t *testing.T) {
	t.Parallel()
	l := startForLocks(t, "")
	checkLocks(t, l, func() (unlock func()) {
		db, err := sql.Open("sqlite", filepath.Join(l.Gateway.DataDir, "saltgate.db")+"?_pragma=busy_timeout(60000)")
		lab.Check(t, err)
		conn, err := db.Conn(t.Context())
		lab.Check(t, err)
		_, err = conn.ExecContext(t.Context(), `BEGIN IMMEDIATE`)
		lab.Check(t, err)
		return func() {
			lab.Check(t, conn.Close())
			lab.Check(t, db.Close())
		}
	})
}

func TestAnotherProgramLocksATableOfPostgreSQL(t *testing.T) {
	t.Parallel()
	url := lab.PostgresURL(t)
	checkLocks(t, startForLocks(t, url), func() (unlock func()) {
		conn, err := pgx.Connect(t.Context(), url)
		lab.Check(t, err)
		_, err = conn.Exec(t.Context(), `BEGIN; LOCK TABLE jobs`)
		lab.Check(t, err)
		return func() { lab.Check(t, conn.Close(t.Context())) }
	})
}

// startForLocks runs the gateway on the given PostgreSQL database, or on SQLite if the URL is empty.
func startForLocks(t *testing.T, databaseURL string) *lab.Lab {
	return lab.Start(t, lab.Options{
		Minions: 2, MasterConfig: "{timeout: 1, gather_job_timeout: 1}",
		Gateway: lab.GatewayOptions{Env: []string{"SALTGATE_DATABASE=" + databaseURL}},
	})
}

func checkLocks(t *testing.T, l *lab.Lab, lock func() (unlock func())) {
	admin := login(t, l.Gateway, "admin")
	checkCallersWhoLeave(admin, l, lock)
	checkCallsDuringALock(admin, l, lock)
}

// checkCallersWhoLeave ends a lock just after the callers have hung up, when their requests could still go through.
func checkCallersWhoLeave(c caller, l *lab.Lab, lock func() (unlock func())) {
	t := c.t
	unlock := lock()
	impatient, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	attempts := c.attemptAll(impatient, v1Async, v1Wait, dialectAsync, dialectWait)
	time.Sleep(time.Second) // saltgate sees that they have left, and the master stores what it was sent before that.
	before := readLedger(t, l.Master)
	unlock()

	c.awaitWrites()
	after := readLedger(t, l.Master)
	for _, a := range attempts {
		after.judge(t, a)
		if len(after[a.mark]) > len(before[a.mark]) {
			t.Errorf("%s %s was sent after its caller had left", a.route, a.body)
		}
	}
}

func checkCallsDuringALock(c caller, l *lab.Lab, lock func() (unlock func())) {
	t := c.t
	// db1's return will be for a job that is over. After the restart, only the database has that job.
	resumeMinion := l.StallMinion(t, "db1")
	late := must[api.Job](c, "POST /api/v1/jobs", `{"fun": "test.ping", "tgt": "db1", "wait": true}`)
	if late.Status != api.JobIncomplete {
		t.Fatalf("a job on a stalled minion is %s", late.Status)
	}
	lab.Check(t, l.Gateway.Restart(t.Context()))
	running := must[api.Job](c, "POST /api/v1/jobs",
		`{"fun": "test.sleep", "arg": [600], "tgt": "web1", "timeout": 600}`)
	must[api.JobList](c, "GET /api/v1/jobs", "")

	unlock := lock()
	resumeMinion()
	lab.Eventually(t, "the late return", func() bool { return hasStoredReturn(l.Master, late.JID, "db1") })
	ctx, cancel := context.WithTimeout(t.Context(), hangsAfter)
	defer cancel()
	var reads sync.WaitGroup
	for _, route := range []string{"GET /api/v1/jobs", "GET /api/v1/jobs/" + late.JID, "GET /api/v1/stats/jobs"} {
		reads.Go(func() {
			if a := c.send(ctx, route, nil); !a.ok() && !a.turnedAway() {
				t.Errorf("%s got %v, want an answer or a 503", route, a)
			}
		})
	}
	reads.Go(func() { checkWhatGoesOn(ctx, c, running.JID) })
	attempts := c.attemptAll(ctx, v1Async, dialectAsync)
	reads.Wait()
	checkWhatGoesOn(ctx, c, running.JID)
	lab.Eventually(t, "/readyz to fail", func() bool {
		return ctx.Err() != nil || c.send(ctx, "GET /readyz", nil).Status == http.StatusServiceUnavailable
	})
	if ctx.Err() != nil {
		t.Error("/readyz did not report the lock")
	}
	unlock()

	c.awaitWrites()
	lab.Eventually(t, "the gateway to be ready", l.Gateway.Ready)
	lab.Eventually(t, "the late return to count", func() bool {
		return decoded[api.Job](c.try("GET /api/v1/jobs/"+late.JID, "")).Status == api.JobSucceeded
	})
	published := readLedger(t, l.Master)
	for _, a := range attempts {
		published.judge(t, a)
		if !a.ok() && !a.turnedAway() {
			t.Errorf("%s got %v, want an answer or a 503", a.route, a.answer)
		}
	}
}

// checkWhatGoesOn makes the calls that need no database.
func checkWhatGoesOn(ctx context.Context, c caller, runningJID string) {
	a := c.send(ctx, "GET /api/v1/jobs/"+runningJID+"?wait=1", nil)
	if decoded[api.Job](a).Status != api.JobRunning {
		c.t.Errorf("waiting for a running job got %v", a)
	}
	if a := c.send(ctx, "GET /metrics", nil); !a.ok() {
		c.t.Errorf("/metrics got %v", a)
	}
}

// attemptAll asks for a job in each way at once. The callers hang up when ctx ends.
func (c caller) attemptAll(ctx context.Context, ways ...way) []attempt {
	attempts := make([]attempt, len(ways))
	var callers sync.WaitGroup
	for i, w := range ways {
		callers.Go(func() {
			mark := newMark()
			attempts[i] = attempt{w, mark, c.send(ctx, w.route, strings.NewReader(fmt.Sprintf(w.body, mark)))}
		})
	}
	callers.Wait()
	return attempts
}

// awaitWrites waits until a new job is sent, answered and listed. Whatever had queued for the database is done by then.
func (c caller) awaitWrites() {
	c.t.Helper()
	lab.Eventually(c.t, "jobs to be stored again", func() bool {
		a := c.attempt(v1Wait)
		return a.ok() && strings.Contains(string(c.try("GET /api/v1/jobs", "").Body), a.jid())
	})
}
