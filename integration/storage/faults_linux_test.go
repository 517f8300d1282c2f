package storage_test

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/internal/salt/sim"
)

func wantUnavailable(t *testing.T, c *lab.Client, cause, method, path, body string, headers ...string) {
	t.Helper()
	reply := c.Do(method, path, body, headers...)
	if reply.Status != http.StatusServiceUnavailable ||
		reply.Header.Get("Retry-After") == "" || !bytes.Contains(reply.Body, []byte(cause)) {
		t.Errorf("%s %s gives %d %s, want a 503 with Retry-After and %q", method, path, reply.Status, reply.Body, cause)
	}
}

// wantNothingAccepted tries each kind of write.
func wantNothingAccepted(t *testing.T, m *lab.Master, c *lab.Client, cause string) {
	t.Helper()
	const job = `{"tgt": "*", "fun": "test.true"}`
	wantUnavailable(t, c, cause, http.MethodPost, "/api/v1/jobs", job)
	wantUnavailable(t, c, cause, http.MethodPost, "/api/v1/jobs", job, "Idempotency-Key: once")
	wantUnavailable(t, c, cause, http.MethodPost, "/api/v1/rollouts",
		`{"tgt": "*", "fun": "test.true", "batch_size": "1"}`)
	wantUnavailable(t, c, cause, http.MethodPost, "/api/v1/tokens", `{"name": "never"}`)
	wantUnavailable(t, c, cause, http.MethodPost, "/api/v1/login",
		`{"username": "admin", "password": "admin", "eauth": "file"}`)
	wantUnavailable(t, c, "", http.MethodPost, "/", `{"client": "local", "tgt": "*", "fun": "test.true"}`,
		"X-Auth-Token: "+c.Token)
	ready := c.Do(http.MethodGet, "/readyz", "")
	if ready.Status != http.StatusServiceUnavailable || !bytes.Contains(ready.Body, []byte(cause)) {
		t.Errorf("/readyz gives %d %s", ready.Status, ready.Body)
	}
	if runs := m.Sim.Runs("web1", "test.true"); runs != 0 {
		t.Errorf("a job that was refused ran %d times", runs)
	}
}

// outage has a job run from the master's shell between down and up. Afterwards all must be as if nothing had happened.
func outage(t *testing.T, m *lab.Master, g *lab.Gateway, cause string, down, up func()) {
	t.Helper()
	c := g.Login(t, "admin")
	before := call[api.Job](t, c, http.MethodPost, "/jobs", ping)
	get[api.JobList](t, c, "/jobs")
	down()
	wantNothingAccepted(t, m, c, cause)
	_, err := m.Sim.Salt(sim.Job{Tgt: "*", Fun: "test.version"})
	lab.Check(t, err)
	lab.Eventually(t, "the list not to pass for whole", func() bool {
		return c.Do(http.MethodGet, "/api/v1/jobs", "").Status == http.StatusServiceUnavailable
	})
	up()
	lab.Eventually(t, "readiness", g.Ready)
	lab.Eventually(t, "the job of the outage", func() bool {
		return len(get[api.JobList](t, c, "/jobs?fun=test.version&status=succeeded").Items) == 1
	})
	after := call[api.Job](t, c, http.MethodPost, "/jobs", ping, "Idempotency-Key: once")
	var audited []string
	for _, r := range get[api.AuditList](t, c, "/audit?action=job").Items {
		audited = append(audited, *r.JID)
	}
	if !slices.Equal(audited, []string{after.JID, before.JID}) ||
		len(get[api.ReturnList](t, c, "/jobs/"+before.JID+"/returns").Items) != 3 {
		t.Errorf("the audited jobs are %q, want %s and %s with their returns", audited, after.JID, before.JID)
	}
}

func TestAFullDisk(t *testing.T) {
	t.Parallel()
	m := startMaster(t)
	g := start(t, m, on(t.TempDir(), ""))
	// Past this limit on the size of its files, each write of the process fails.
	limit := func(size uint64) func() {
		return func() {
			rlimit := &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}
			lab.Check(t, unix.Prlimit(g.PID(), unix.RLIMIT_FSIZE, rlimit, nil))
		}
	}
	outage(t, m, g, "disk", limit(1), limit(unix.RLIM_INFINITY))
}

func TestPostgreSQLGoesAway(t *testing.T) {
	t.Parallel()
	m, server := startMaster(t), lab.StartStore(t, "postgres")
	url, err := server.NewDatabase(t.Context())
	lab.Check(t, err)
	outage(t, m, start(t, m, on(t.TempDir(), url)), "cannot be reached", server.Stop, func() { server.Start(t) })
}

// damage overwrites each page of a database file that holds the text.
func damage(t *testing.T, dir, text string) {
	t.Helper()
	const pageSize = 4096
	path := filepath.Join(dir, "saltgate.db")
	file, err := os.ReadFile(path)
	lab.Check(t, err)
	for page := range slices.Chunk(file, pageSize) {
		if bytes.Contains(page, []byte(text)) {
			copy(page, bytes.Repeat([]byte{0xa5}, pageSize))
		}
	}
	lab.Check(t, os.WriteFile(path, file, 0o600))
}

func TestADamagedFileIsRefusedAndRepaired(t *testing.T) {
	t.Parallel()
	const jobs = 60
	m, dir := startMaster(t), t.TempDir()
	g := start(t, m, on(dir, ""))
	c := g.Login(t, "admin")
	call[api.NewToken](t, c, http.MethodPost, "/tokens", `{"name": "grafana"}`)
	rollout := call[api.Rollout](t, c, http.MethodPost, "/rollouts", slowRollout)
	var jids []string
	for i := range jobs {
		body := fmt.Sprintf(`{"tgt": "*", "fun": "test.arg_clean", "arg": ["number %d %s"], "wait": true}`,
			i, strings.Repeat(".", 300))
		jids = append(jids, call[api.Job](t, c, http.MethodPost, "/jobs", body).JID)
	}
	g.Stop()
	damage(t, dir, "number 30 ")
	o := on(dir, "")
	o.Unready = true
	g, login := start(t, m, o), c.Token
	c = g.Anonymous(t)
	c.Token = login
	wantUnavailable(t, c, "database repair", http.MethodGet, "/api/v1/jobs/"+jids[30]+"/returns", "")
	wantNothingAccepted(t, m, c, "database repair")
	mustRefuse(t, "another saltgate", "database", "repair", "--data-dir", dir)
	g.Stop()

	if output := mustRun(t, "database", "repair", "--data-dir", dir); !strings.Contains(output, "some are lost") {
		t.Errorf("the repair printed %s", output)
	}
	lab.Check(t, g.Restart(t.Context()))
	lab.Eventually(t, "readiness", g.Ready)
	wantHalted(t, c, rollout.ID, true)
	listed := get[api.JobList](t, c, "/jobs?fun=test.arg_clean&minion=db1").Items
	stats := get[api.JobStats](t, c, "/stats/jobs?fun=test.arg_clean")
	if len(listed) != jobs || stats.Total.Succeeded != jobs {
		t.Errorf("%d jobs are listed and %d counted, want %d", len(listed), stats.Total.Succeeded, jobs)
	}
	for _, jid := range jids {
		if n := len(get[api.ReturnList](t, c, "/jobs/"+jid+"/returns?status=succeeded").Items); n != 3 {
			t.Errorf("job %s has %d returns", jid, n)
		}
	}
	tokens := get[api.TokenList](t, c, "/tokens").Items
	records := get[api.AuditList](t, c, "/audit").Items
	if len(tokens) != 1 || len(records) < jobs-10 {
		t.Errorf("%d tokens and %d audit records are left", len(tokens), len(records))
	}
}

func TestAFileThatIsNoDatabaseStopsTheStart(t *testing.T) {
	t.Parallel()
	m, dir := startMaster(t), oldFolder(t, first)
	damage(t, dir, "SQLite format 3")
	mustRefuse(t, "saltgate database repair", "serve", "--master-config", m.ConfigDir, "--data-dir", dir)
	mustRun(t, "database", "repair", "--data-dir", dir)
	if kept, _ := filepath.Glob(filepath.Join(dir, "saltgate.db.damaged-*")); len(kept) == 0 {
		t.Error("the damaged file was not kept")
	}
	call[api.Job](t, start(t, m, on(dir, "")).Login(t, "admin"), http.MethodPost, "/jobs", ping)
}
