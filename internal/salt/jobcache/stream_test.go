package jobcache_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/testkit"
	"github.com/saltgate/saltgate/internal/salt/jobcache"
	rt "github.com/saltgate/saltgate/internal/salt/jobcache/jobcachetest"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

func TestALargeJobIsStreamedInParts(t *testing.T) {
	const large, small, megabytes = "20270102030405000001", "20270102030405000002", 20
	dir := t.TempDir()
	for jid, size := range map[string]int{large: 1 << 20, small: 1} {
		files := value.NewMap(".load.p", value.NewMap("fun", "a.b", "tgt", "*", "tgt_type", "glob", "arg", []any{}))
		minions := []string{"silent"}
		for i := range megabytes {
			minions = append(minions, fmt.Sprint("web", i))
			files.Set(minions[i+1]+"/return.p", value.NewMap("return", strings.Repeat("x", size), "retcode", 0))
		}
		files.Set(".minions.p", minions)
		sum := fmt.Sprintf("%x", sha256.Sum256([]byte(jid)))
		for name, content := range files.Named() {
			path := filepath.Join(dir, "jobs", sum[:2], sum[2:], name)
			testkit.Check(t, os.MkdirAll(filepath.Dir(path), 0o700))
			testkit.Check(t, os.WriteFile(path, value.Pack(content), 0o600))
		}
	}
	whole := map[string]normalize.Record{}
	collect := func(batch jobcache.Batch) error {
		for _, record := range batch.Records {
			tooLarge := record.Load.JID == large && len(record.Returns) > megabytes/4
			if tooLarge || batch.Unfinished != (record.Load.Minions == nil) {
				t.Errorf("a part has %d returns, and expects %q", len(record.Returns), record.Load.Minions)
			}
			whole[record.Load.JID] = record.Merge(whole[record.Load.JID])
		}
		return nil
	}
	testkit.Check(t, jobcache.Stream(t.Context(), open(t, "cachedir: "+dir, nil), []string{small, large}, collect))
	for _, jid := range []string{small, large} {
		if counts := whole[jid].Counts(); counts.Succeeded != megabytes || normalize.JobStatus(counts) != api.JobIncomplete {
			t.Errorf("%s has %+v", jid, counts)
		}
	}
}

// checkLargeJob adds a job of several batches to a store, and holds the Stream of all jobs to their Read.
func checkLargeJob(t *testing.T, site *rt.Site, cachedir string, reader jobcache.Reader) {
	const jid, minions = "20270102030405000003", 12
	var ids []string
	for i := range minions {
		ids = append(ids, fmt.Sprint("web", i))
	}
	addJob(t, site, cachedir, jid, ids, strings.Repeat("x", 600<<10))
	listing, batch := readAll(t, reader)
	streamed, returns := map[string]normalize.Record{}, 0
	testkit.Check(t, jobcache.Stream(t.Context(), reader, listing.JIDs, func(batch jobcache.Batch) error {
		for _, record := range batch.Records {
			if len(record.Returns) > minions*2/3 || batch.Unfinished && record.Load.Minions != nil {
				t.Errorf("a part has %d returns, and expects %q", len(record.Returns), record.Load.Minions)
			}
			record.Returns = append(streamed[record.Load.JID].Returns, record.Returns...)
			streamed[record.Load.JID] = record
		}
		return nil
	}))
	for _, want := range batch.Records {
		got := streamed[want.Load.JID]
		for _, r := range []normalize.Record{got, want} {
			slices.SortFunc(r.Returns, func(a, b normalize.Return) int { return strings.Compare(a.Minion, b.Minion) })
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("streamed, a job is %.300v, and read whole %.300v", got, want)
		}
		if want.Load.JID == jid {
			returns = got.Counts().Succeeded
		}
	}
	if returns != minions {
		t.Errorf("%d minions of the large job succeeded", returns)
	}
}

// addJob stores a job on a list of minions, which all gave the same answer.
func addJob(t *testing.T, site *rt.Site, cachedir, jid string, minions []string, answer string) {
	load := value.NewMap(
		"jid", jid, "cmd", "publish", "fun", "a.b", "arg", []any{}, "tgt", minions, "tgt_type", "list",
		"user", "ann",
	)
	save := saver(t, site, cachedir, jid)
	save("", load)
	for _, minion := range minions {
		save(minion, value.NewMap("jid", jid, "id", minion, "fun", "a.b", "return", answer, "retcode", 0, "success", true))
	}
}

// saver gives a function that stores a minion's return, or else the load, as the site's returner does.
func saver(t *testing.T, site *rt.Site, cachedir, jid string) func(minion string, content *value.Map) {
	return func(minion string, content *value.Map) {
		text, isLoad := string(value.JSON(content)), minion == ""
		settings := site.Settings()
		switch {
		case site.Redis != nil && isLoad:
			testkit.Check(t, site.Redis.Set(t.Context(), "load:"+jid, text, 0).Err())
		case site.Redis != nil:
			testkit.Check(t, site.Redis.HSet(t.Context(), "ret:"+jid, minion, text).Err())
		case site.Mongo != nil:
			var document bson.D
			testkit.Check(t, bson.UnmarshalExtJSON([]byte(text), false, &document))
			_, err := site.Mongo.Collection("jobs").InsertOne(t.Context(), document)
			if err == nil && !isLoad {
				_, err = site.Mongo.Collection("saltReturns").InsertOne(t.Context(),
					bson.M{"jid": jid, "minion": minion, "full_ret": document})
			}
			testkit.Check(t, err)
		case strings.Contains(settings, "postgres_local_cache") && isLoad:
			site.Exec(t, `INSERT INTO jids (jid, fun, tgt, tgt_type) VALUES ($1, 'a.b', '*', 'glob')`, jid)
		case strings.Contains(settings, "postgres_local_cache"):
			site.Exec(t, `INSERT INTO salt_returns (jid, id, "return") VALUES ($1, $2, $3)`, jid, minion, text)
		case strings.Contains(settings, "influxdb") && isLoad:
			site.WritePoint(t, "jids", value.NewMap("jid", jid, "load", text))
		case strings.Contains(settings, "influxdb"):
			site.WritePoint(t, "returns", value.NewMap(
				"jid", jid, "id", minion, "full_ret", `{"retcode": 0}`,
				"return", string(value.JSON(content.Get("return"))),
			))
		case site.SQL != nil && isLoad:
			site.Insert(t, "jids", jid, text)
		case site.SQL != nil:
			site.Exec(t, fmt.Sprintf(`INSERT INTO salt_returns (jid, id, full_ret) VALUES ('%s', '%s', '%s')`,
				jid, minion, text))
		case strings.Contains(settings, "salt_cache") && isLoad:
			writeBanks(t, cachedir, map[string]string{"loads/" + jid + ".p": string(value.Pack(content))})
		case strings.Contains(settings, "salt_cache"):
			writeBanks(t, cachedir, map[string]string{"returns/" + jid + "/" + minion + ".p": string(value.Pack(content))})
		case isLoad:
			writeJob(t, cachedir, jid, map[string]string{"jid": jid, ".load.p": string(value.Pack(content))})
		default:
			writeJob(t, cachedir, jid, map[string]string{minion + "/return.p": string(value.Pack(content))})
		}
	}
}
