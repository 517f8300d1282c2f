package storage_test

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/internal/platform/store"
)

// serveOnce starts a gateway on a data folder, and returns when it has compared its index with the job cache twice.
func serveOnce(t *testing.T, m *lab.Master, dir string, args ...string) (*lab.Gateway, *lab.Client) {
	t.Helper()
	g := start(t, m, lab.GatewayOptions{
		Args: append([]string{"--data-dir", dir, "--reconcile-every", "100ms"}, args...),
		Env:  []string{"SALTGATE_DATABASE="},
	})
	c := g.Login(t, "admin")
	passes := map[int64]bool{}
	lab.Eventually(t, "two passes over the job cache", func() bool {
		passes[get[api.HistoryStatus](t, c, "/stats/history").ReconciledAt.UnixNano()] = true
		return len(passes) > 1
	})
	return g, c
}

func hasJob(c *lab.Client, jid string) bool {
	return c.Do(http.MethodGet, "/api/v1/jobs/"+jid, "").Status == http.StatusOK
}

// ageAudit makes each record of a stopped gateway's audit trail 500 days older, which is more than the default keeps.
func ageAudit(t *testing.T, dir string) {
	t.Helper()
	db, err := store.Open(t.Context(), store.Options{Dir: dir})
	lab.Check(t, err)
	defer db.Close()
	_, err = db.Exec(t.Context(), `UPDATE audit SET id = id - 43200000000000`)
	lab.Check(t, err)
}

func TestAStartWithoutTheRetentionFlagsRemovesNothing(t *testing.T) {
	t.Parallel()
	m, dir := startMaster(t), t.TempDir()
	g, c := serveOnce(t, m, dir, "--job-retention", "9600h", "--audit-retention", "24000h")
	jid := call[api.Job](t, c, http.MethodPost, "/jobs", ping).JID
	audited := func() bool { return len(get[api.AuditList](t, c, "/audit?jid="+jid).Items) > 0 }
	g.Stop()
	g, _ = serveOnce(t, m, dir) // The index notes that the master has the job.
	g.Stop()
	cached, err := filepath.Glob(filepath.Join(m.ConfigDir, "var/cache/salt/master/jobs/*"))
	lab.Check(t, err)
	for _, folder := range cached {
		lab.Check(t, os.RemoveAll(folder))
	}
	ageAudit(t, dir)

	g, c = serveOnce(t, m, dir)
	if !hasJob(c, jid) || !audited() {
		t.Fatalf("the job is kept: %v; its audit record is kept: %v", hasJob(c, jid), audited())
	}
	g.Stop()

	g, c = serveOnce(t, m, dir, "--job-retention", "0", "--audit-retention", "9600h")
	lab.Eventually(t, "the removal", func() bool { return !hasJob(c, jid) && !audited() })
	var acts []string
	for _, r := range get[api.AuditList](t, c, "/audit?action=retention_shorten").Items {
		acts = append(acts, *r.Subject+string(r.Arg))
	}
	want := []string{`job_retention["9600h0m0s","0s"]`, `audit_retention["24000h0m0s","9600h0m0s"]`}
	if !slices.Equal(acts, want) || strings.Count(g.Log(), "the retention is shortened") != 2 {
		t.Errorf("the audit trail has %q, want %q, and both in the log", acts, want)
	}
}

func TestAnUpgradeWithoutTheRetentionFlagsRemovesNothing(t *testing.T) {
	t.Parallel()
	for _, fixture := range []string{first, second, third} {
		t.Run(fixture, func(t *testing.T) {
			dir := oldFolder(t, fixture)
			checkWhole(t, fixture,
				lab.GatewayOptions{Args: []string{"--data-dir", dir}, Env: []string{"SALTGATE_DATABASE="}})
		})
	}

	m, dir := startMaster(t), oldFolder(t, third)
	ageAudit(t, dir)
	count := func(c *lab.Client) (jobs, records int) {
		const old = "?until=2027-01-03T12:00:00Z"
		return len(get[api.JobList](t, c, "/jobs"+old).Items), len(get[api.AuditList](t, c, "/audit"+old).Items)
	}
	g, c := serveOnce(t, m, dir)
	if jobs, records := count(c); jobs == 0 || records == 0 {
		t.Fatalf("%d jobs and %d audit records are left", jobs, records)
	}
	g.Stop()
	_, c = serveOnce(t, m, dir, "--job-retention", "0", "--audit-retention", "9600h")
	lab.Eventually(t, "the removal of the audit records", func() bool {
		_, records := count(c)
		return records == 0
	})
}
