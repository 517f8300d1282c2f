package storage_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/internal/platform/store"
)

func TestAStepDuringAStopRemovesNothingUntilItHasHeldForAWeek(t *testing.T) {
	t.Parallel()
	const tenYears, eightDays = 3650 * 24 * 3600, 8 * 24 * 3600
	m, dir := startMaster(t), t.TempDir()
	g := start(t, m, lab.GatewayOptions{Args: []string{"--data-dir", dir}, Env: []string{"SALTGATE_DATABASE="}})
	c := g.Login(t, "admin")
	restartAfter := func(statements ...string) {
		g.Stop()
		db, err := store.Open(t.Context(), store.Options{Dir: dir})
		lab.Check(t, err)
		for _, statement := range statements {
			_, err := db.Exec(t.Context(), statement)
			lab.Check(t, err)
		}
		lab.Check(t, db.Close())
		lab.Check(t, g.Restart(t.Context()))
		lab.Eventually(t, "readiness", g.Ready)
	}
	run := func() string { return call[api.Job](t, c, http.MethodPost, "/jobs", ping, "Idempotency-Key: once").JID }
	jid := run()
	audited := func() bool { return len(get[api.AuditList](t, c, "/audit?jid="+jid).Items) > 0 }

	// To the gateway, stored dates that go back are a clock that has gone forward.
	restartAfter(
		fmt.Sprintf(`UPDATE clock_readings SET origin = origin - %d`, tenYears),
		fmt.Sprintf(`UPDATE job_intents SET created_at = created_at - %d`, tenYears),
		fmt.Sprintf(`UPDATE audit SET id = id - %d000000, recorded_at = recorded_at - %[1]d000000`, tenYears))
	if again := run(); again != jid || !audited() {
		t.Fatalf("after the step the key of job %s gives %s, and its audit record is kept: %v", jid, again, audited())
	}

	restartAfter(fmt.Sprintf(`INSERT INTO clock_readings VALUES (%d, UNIXEPOCH() - %[1]d)`, eightDays))
	lab.Eventually(t, "the record to go", func() bool { return !audited() })
	lab.Eventually(t, "the key to be forgotten", func() bool { return run() != jid })
}
