package jobcache_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/testkit"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/jobcache"
	rt "github.com/saltgate/saltgate/internal/salt/jobcache/jobcachetest"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// brokenJID is the job whose load the suite spoils.
const brokenJID = "20270102030405060708"

func TestDirectReaders(t *testing.T) {
	names := []string{"local_cache", "salt_cache"}
	if testkit.External {
		names = append(names,
			"redis", "ext_redis", "multi_returner", "mysql", "postgres", "pgjsonb", "postgres_local_cache", "influxdb")
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			directSuite(t, name)
		})
	}
}

func parse(t testing.TB, settings string) *config.Master {
	t.Helper()
	m, err := config.Parse(settings)
	testkit.Check(t, err)
	return m
}

func open(t testing.TB, settings string, salt jobcache.Salt) jobcache.Reader {
	t.Helper()
	reader := jobcache.Open(config.NewSource(parse(t, settings)), salt)
	t.Cleanup(func() { testkit.Check(t, reader.Close()) })
	return reader
}

// directSuite is the contract of every direct reader. It has no master to ask.
func directSuite(t *testing.T, name string) {
	recording, cachedir := rt.Load(t, name), t.TempDir()
	site := recording.Start(t)
	reader := open(t, site.Settings()+"keep_jobs_seconds: 0\ncachedir: "+cachedir, nil)
	listing, batch := readAll(t, reader)
	if len(listing.JIDs)+len(batch.Records) > 0 || listing.Partial || !reader.Direct() {
		t.Fatalf("an empty store gave %+v and %+v", listing, batch)
	}

	site.Fill(t, cachedir)
	if site.Redis != nil {
		testkit.Check(t, site.Redis.ConfigResetStat(t.Context()).Err())
	}
	listing, batch = readAll(t, reader)
	if listing.Skipped+batch.Skipped > 0 || listing.Partial || len(listing.JIDs) != len(batch.Records) {
		t.Errorf("a sound store gave %+v, %d records and %d skipped", listing, len(batch.Records), batch.Skipped)
	}
	checkAgainstTruth(t, recording, "directly", batch.Records)
	if site.Redis != nil {
		checkOnlyReads(t, site.Redis.Info(t.Context(), "commandstats").Val())
	}

	checkLargeJob(t, site, cachedir, reader)
	_, batch = readAll(t, reader)

	pinged := recording.JIDs.Text("ping_all")
	spoil(t, site, cachedir, pinged)
	listing, spoilt := readAll(t, reader)
	if len(spoilt.Records) != len(batch.Records) || listing.Skipped == 0 || spoilt.Skipped < 2 || listing.Partial {
		t.Errorf("with bad records: %d of %d read, %d and %d skipped",
			len(spoilt.Records), len(batch.Records), listing.Skipped, spoilt.Skipped)
	}
	record := spoilt.Records[slices.IndexFunc(spoilt.Records, func(r normalize.Record) bool { return r.Load.JID == pinged })]
	counts := record.Counts()
	if counts.Succeeded != 3 || counts.Unknown != 1 || normalize.JobStatus(counts) != api.JobUnknown {
		t.Errorf("with an unreadable return the counts are %+v", counts)
	}

	if site.Server != nil {
		site.Server.Stop()
	} else {
		testkit.Check(t, os.RemoveAll(cachedir))
	}
	if listing, err := reader.List(t.Context()); err == nil || !strings.Contains(err.Error(), "read the job cache") {
		t.Errorf("a store that is down listed %+v, %v", listing, err)
	}
	if batch, err := reader.Read(t.Context(), []string{pinged}); err == nil {
		t.Errorf("a store that is down gave %+v", batch)
	}
}

func checkOnlyReads(t *testing.T, commandStats string) {
	for line := range strings.Lines(commandStats) {
		if stat, ok := strings.CutPrefix(line, "cmdstat_"); ok {
			command, _, _ := strings.Cut(stat, ":")
			harmless := []string{"scan", "get", "strlen", "hkeys", "hstrlen", "hget", "hello", "config|resetstat"}
			if !slices.Contains(harmless, command) {
				t.Errorf("the reader sent %s", command)
			}
		}
	}
}

// spoil adds a foreign entry, a job whose load is cut short, and a cut return to a sound job.
func spoil(t *testing.T, site *rt.Site, cachedir, sound string) {
	const cut = `"{\"fun\": \"te"`
	switch {
	case site.Redis != nil:
		testkit.Check(t,
			site.Redis.MSet(t.Context(), "load:average", "0.5", "load:"+brokenJID, `{"fun": "te`,
				"ret:"+brokenJID, "no hash").Err())
		testkit.Check(t, site.Redis.HSet(t.Context(), "ret:"+sound, "web2", `{"return": tr`).Err())
	case site.Mongo != nil:
		_, err := site.Mongo.Collection("jobs").InsertMany(t.Context(), []bson.M{{"jid": 7}, {"jid": brokenJID, "fun": 7}})
		testkit.Check(t, err)
		_, err = site.Mongo.Collection("saltReturns").InsertOne(t.Context(),
			bson.M{"jid": sound, "minion": "web2", "full_ret": "cut"})
		testkit.Check(t, err)
	case strings.Contains(site.Settings(), "postgres_local_cache"):
		site.Exec(t, `INSERT INTO jids (jid) VALUES ('foreign'), ($1)`, brokenJID)
		site.Exec(t, `INSERT INTO salt_returns (jid, id, "return") VALUES ($1, 'web2', $2)`, sound, cut)
	case strings.Contains(site.Settings(), "influxdb"):
		site.WritePoint(t, "jids", value.NewMap("jid", "foreign", "load", "{}"))
		site.WritePoint(t, "jids", value.NewMap("jid", brokenJID, "load", cut))
		site.WritePoint(t, "returns", value.NewMap("jid", sound, "id", "web2", "full_ret", "{}", "return", "tr"))
	case site.SQL != nil:
		site.Insert(t, "jids", "foreign", "{}")
		site.Insert(t, "jids", brokenJID, cut)
		site.Exec(t, fmt.Sprintf(`INSERT INTO salt_returns (jid, id, full_ret) VALUES ('%s', 'web2', '"cut"')`, sound))
	case strings.Contains(site.Settings(), "salt_cache"):
		writeBanks(t, cachedir, map[string]string{
			"loads/foreign.p": "\x80", "loads/" + brokenJID + ".p": "\x8a\xa3cm",
			"returns/" + sound + "/web2.p": "\x83\xa6ret",
		})
	default:
		writeJob(t, cachedir, "foreign", map[string]string{"jid": "foreign", ".load.p": "\x80"})
		writeJob(t, cachedir, brokenJID, map[string]string{"jid": brokenJID, ".load.p": "\x8a\xa3cm"})
		writeJob(t, cachedir, sound, map[string]string{"web2/return.p": "\x83\xa6ret"})
	}
}

// writeJob puts files in a job's folder of local_cache.
func writeJob(t testing.TB, cachedir, jid string, files map[string]string) {
	t.Helper()
	sum := fmt.Sprintf("%x", sha256.Sum256([]byte(jid)))
	writeFiles(t, filepath.Join(cachedir, "jobs", sum[:2], sum[2:]), files)
}

// writeBanks puts files among those of salt_cache.
func writeBanks(t testing.TB, cachedir string, files map[string]string) {
	t.Helper()
	writeFiles(t, filepath.Join(cachedir, "jobs"), files)
}

func writeFiles(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, name)
		testkit.Check(t, os.MkdirAll(filepath.Dir(path), 0o700))
		testkit.Check(t, os.WriteFile(path, []byte(content), 0o600))
	}
}
