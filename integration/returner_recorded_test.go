package integration_test

import (
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/jobcache"
	rt "github.com/saltgate/saltgate/internal/salt/jobcache/jobcachetest"
)

// The index loses nothing that a reader gives it, and adds no certainty of its own.
func TestRecordedCachesAreBackfilled(t *testing.T) {
	for _, name := range []string{
		"local_cache", "salt_cache", "redis", "ext_redis", "multi_returner",
		"mysql", "postgres", "pgjsonb", "postgres_local_cache",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			recording := rt.Load(t, name)
			recording.JIDs.Delete("wheel")
			site := recording.Start(t)
			l := lab.Start(t, lab.Options{
				Simulator:    true,
				Minions:      lab.NoMinions,
				MasterConfig: site.Settings() + "keep_jobs_seconds: 0\ntimeout: 1\ngather_job_timeout: 1\n",
				Prepare: func(m *lab.Master) error {
					site.Fill(t, m.Path("master/var/cache/salt/master"))
					return nil
				},
			})
			got, want := compareWithTruth(t, l.Login(t, "admin"), recording), readerLosses(t, l.ConfigDir, recording)
			if !maps.Equal(got, want) {
				t.Errorf("v1 lost %v, and the reader %v", got, want)
			}
		})
	}
}

func readerLosses(t *testing.T, configDir string, recording *rt.Recording) rt.Losses {
	m, err := config.Load(configDir)
	lab.Check(t, err)
	reader := jobcache.Open(config.NewSource(m), nil)
	defer reader.Close()
	losses := rt.Losses{}
	for step := range recording.JIDs.Named() {
		batch, err := reader.Read(t.Context(), []string{recording.JIDs.Text(step)})
		lab.Check(t, err)
		if len(batch.Records) == 0 {
			losses[rt.LostJob]++
			continue
		}
		job, returns := rt.Describe(batch.Records[0])
		recording.Compare(t, step, job, returns, losses)
	}
	return losses
}

func TestReturnerCheck(t *testing.T) {
	site, dir := rt.Load(t, "redis").Start(t), t.TempDir()
	configure := func(settings string) {
		lab.Check(t, os.WriteFile(filepath.Join(dir, "master"), []byte("root_dir: "+dir+"\n"+settings), 0o600))
	}
	configure(site.Settings())
	checkReturner(t, dir, true, "redis is read directly", "Jobs listed: 0", "no recent job")
	site.Fill(t, "")
	checkReturner(t, dir, true, "Jobs listed: 30, since 2027-01-02T01:58:34Z",
		"a verdict 6 of 26", "the arguments 26 of 26", "each return replaces")
	site.Server.Stop()
	checkReturner(t, dir, false, "read the job cache redis", "connection refused")
	configure("master_job_cache: redis\nredis.db: first\n")
	checkReturner(t, dir, false, "redis.db", "must be a number")
}
