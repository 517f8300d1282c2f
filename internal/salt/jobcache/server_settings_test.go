//go:build external

package jobcache_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/internal/platform/testkit"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/jobcache"
	rt "github.com/saltgate/saltgate/internal/salt/jobcache/jobcachetest"
)

func TestRedisSettings(t *testing.T) {
	site := rt.Load(t, "redis").Start(t)
	site.Fill(t, "")
	testkit.Check(t, site.Redis.Do(t.Context(), "SWAPDB", 0, 3).Err())
	testkit.Check(t, site.Redis.ConfigSet(t.Context(), "requirepass", "1234").Err())
	// The nested form wins over the dotted one, which still gives what the other lacks.
	settings := fmt.Sprintf("master_job_cache: redis\nredis: {host: 127.0.0.1, db: 3}\nredis.db: 1\nredis.port: '%d'\n",
		site.Server.Port)
	source := config.NewSource(parse(t, settings+"redis.password: wrong-word"))
	reader := jobcache.Open(source, nil)
	defer reader.Close()
	if _, err := reader.List(t.Context()); err == nil || strings.Contains(err.Error(), "wrong-word") {
		t.Errorf("with a wrong password: %v", err)
	}
	source.Set(parse(t, settings+"redis.password: 1234"))
	if listing, _ := readAll(t, reader); len(listing.JIDs) != 30 {
		t.Errorf("after an edit it listed %d jobs", len(listing.JIDs))
	}
}

func TestPostgresSettings(t *testing.T) {
	site := rt.Load(t, "postgres_local_cache").Start(t)
	site.Exec(t, `ALTER USER salt PASSWORD 'p@ss w/''rd'`)
	site.Exec(t, `INSERT INTO jids (jid) VALUES ('20010203040506070809'), ('29990203040506070809')`)
	_, err := open(t, site.Settings(), nil).List(t.Context())
	if err == nil || !strings.Contains(err.Error(), "authentication failed") {
		t.Errorf("with a wrong password: %v", err)
	}
	settings := strings.Replace(site.Settings(), `passwd: "salt"`, `passwd: "p@ss w/'rd"`, 1)
	// This returner deletes nothing, and hides the jobs that are older than keep_jobs_seconds.
	listing, err := open(t, settings, nil).List(t.Context())
	if !slices.Equal(listing.JIDs, []string{"29990203040506070809"}) {
		t.Errorf("listed %v, %v", listing.JIDs, err)
	}
}
