package storage_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
)

const (
	ping = `{"tgt": "*", "fun": "test.ping", "wait": true}`
	// slowRollout stays running after its first wave.
	slowRollout = `{"tgt": "*", "fun": "test.echo", "arg": ["wave"], "batch_size": "1", "pause": 3600}`
)

func wantHalted(t *testing.T, c *lab.Client, id string, halted bool) {
	t.Helper()
	r := get[api.Rollout](t, c, "/rollouts/"+id)
	if halted != (r.Status == api.RolloutCancelled) || halted && !strings.Contains(*r.Reason, "restored") {
		t.Errorf("the rollout is %s, for the reason %v", r.Status, r.Reason)
	}
}

func TestABackupOfALiveDatabaseIsWholeAndSendsNoWaveAgain(t *testing.T) {
	t.Parallel()
	m, dir, restored := startMaster(t), t.TempDir(), t.TempDir()
	g := start(t, m, on(dir, ""))
	c, file := g.Login(t, "admin"), filepath.Join(restored, "saltgate.db")
	token := call[api.NewToken](t, c, http.MethodPost, "/tokens", `{"name": "grafana"}`)
	rollout := call[api.Rollout](t, c, http.MethodPost, "/rollouts", slowRollout)
	var writing sync.WaitGroup
	writing.Go(func() {
		for range 40 {
			c.Do(http.MethodPost, "/api/v1/jobs", ping)
		}
	})
	mustRun(t, "database", "backup", "--data-dir", dir, file)
	writing.Wait()
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the backup is %v, %v", info, err)
	}
	mustRefuse(t, "exists already", "database", "backup", "--data-dir", dir, file)
	mustRefuse(t, "--data-dir", "database", "backup", "--data-dir", t.TempDir(), file+"2")
	mustRefuse(t, "another saltgate", "database", "move", "--data-dir", dir, "--database", lab.PostgresURL(t))
	if output := mustRun(t, "database", "repair", "--data-dir", restored); !strings.Contains(output, "not damaged") {
		t.Errorf("of the backup, repair says %s", output)
	}
	lab.Check(t, g.Restart(t.Context()))
	wantHalted(t, c, rollout.ID, false)

	c = start(t, m, on(restored, "")).Anonymous(t)
	c.Token = token.Secret
	wantHalted(t, c, rollout.ID, true)
	if records := get[api.AuditList](t, c, "/audit?action=token_create").Items; len(records) != 1 {
		t.Errorf("the backup has %d records of the token", len(records))
	}
}

func TestARolloutGoesOnAfterAMoveButNotAfterARestore(t *testing.T) {
	t.Parallel()
	m, dir, url, restored := startMaster(t), t.TempDir(), lab.PostgresURL(t), lab.PostgresURL(t)
	g := start(t, m, on(dir, ""))
	c := g.Login(t, "admin")
	id, login := call[api.Rollout](t, c, http.MethodPost, "/rollouts", slowRollout).ID, c.Token
	g.Stop()
	mustRun(t, "database", "move", "--data-dir", dir, "--database", url)
	g = start(t, m, on(dir, url))
	c = g.Anonymous(t)
	c.Token = login
	wantHalted(t, c, id, false)
	lab.CopyDatabase(t, url, restored)
	g.Stop()

	g = start(t, m, on(dir, restored))
	c = g.Login(t, "admin")
	wantHalted(t, c, id, true)
	call[api.Rollout](t, c, http.MethodPost, "/rollouts/"+id+"/resume", "{}")
	lab.Check(t, g.Restart(t.Context()))
	wantHalted(t, c, id, false)
}
