package jobcache_test

import (
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/jobcache"
	rt "github.com/saltgate/saltgate/internal/salt/jobcache/jobcachetest"
	"github.com/saltgate/saltgate/normalize/value"
)

const diskJID = "20270102030405060708"

func packed(v any) string { return string(value.Pack(v)) }

// web1Answered is a job of salt_cache once web1's return has replaced its load.
func web1Answered(more ...any) map[string]string {
	ret := append([]any{
		"cmd", "_return", "id", "web1", "jid", diskJID, "fun", "test.ping", "return", true, "retcode", 0,
	}, more...)
	return map[string]string{
		"loads/" + diskJID + ".p":        packed(value.NewMap(ret...)),
		"minions/" + diskJID + ".p":      packed([]string{"web1"}),
		"returns/" + diskJID + "/web1.p": packed(value.NewMap("return", true, "retcode", 0)),
	}
}

func readOneJob(t *testing.T, settings string) api.Job {
	t.Helper()
	_, batch := readAll(t, open(t, settings, nil))
	if len(batch.Records) != 1 {
		t.Fatalf("got %+v", batch)
	}
	job, _ := rt.Describe(batch.Records[0])
	return job
}

func TestSaltCacheVerdicts(t *testing.T) {
	const minions, nocache = "minions/" + diskJID + ".p", "nocache/" + diskJID + ".p"
	both := packed([]string{"db1", "web1"})
	for name, c := range map[string]struct {
		claims []any
		files  map[string]string
		want   api.JobStatus
	}{
		"all answered":    {nil, nil, api.JobSucceeded},
		"a silent minion": {nil, map[string]string{minions: both}, api.JobIncomplete},
		"the list is cut": {nil, map[string]string{minions: "\x92"}, api.JobUnknown},
		"nocache":         {nil, map[string]string{minions: both, nocache: packed(true)}, api.JobUnknown},
		"a return names a target": {
			[]any{"tgt", "web1", "tgt_type", "glob"}, map[string]string{minions: both}, api.JobIncomplete,
		},
		"a return names the expected": {
			[]any{"Minions", []string{"web1"}}, map[string]string{minions: "\x92"}, api.JobUnknown,
		},
	} {
		t.Run(name, func(t *testing.T) {
			cachedir := t.TempDir()
			writeBanks(t, cachedir, web1Answered(c.claims...))
			writeBanks(t, cachedir, c.files)
			if job := readOneJob(t, "master_job_cache: salt_cache\ncachedir: "+cachedir); job.Status != c.want {
				t.Errorf("the job is %s, want %s", job.Status, c.want)
			}
		})
	}
}

func TestBatchStateHasTheTargetAndTheMinionsOfLaterWaves(t *testing.T) {
	cachedir := t.TempDir()
	writeJob(t, cachedir, diskJID, map[string]string{
		".batch.p": packed(value.NewMap(
			"fun", "test.ping", "tgt", "web*", "tgt_type", "glob", "all_minions", []string{"web1", "web2"},
		)),
	})
	for _, cache := range []string{"local_cache", "salt_cache"} {
		state, ok := jobcache.BatchState(parse(t, "master_job_cache: "+cache+"\ncachedir: "+cachedir), diskJID)
		if !ok || state.Load.Tgt != "web*" || len(state.Load.Minions) != 2 {
			t.Errorf("%s gave %+v", cache, state.Load)
		}
	}
}

func TestSaltCacheWitnessesReturns(t *testing.T) {
	cachedir := t.TempDir()
	writeBanks(t, cachedir, web1Answered())
	settings := "master_job_cache: salt_cache\ncachedir: " + cachedir
	witness := jobcache.NewWitness(config.NewSource(parse(t, settings)))
	expect := func(jid, minion string, want jobcache.Trace) {
		t.Helper()
		if got := witness.Trace(jid, minion); got != want {
			t.Errorf("%s of %s has the trace %d, want %d", minion, jid, got, want)
		}
	}
	expect(diskJID, "web1", jobcache.Begun)
	expect(diskJID, "db1", jobcache.NoReturn)
	expect(diskJID, "../../loads/"+diskJID, jobcache.NoReturn)
	expect("20010203040506070809", "web1", jobcache.NoJob)
	if stored := witness.Stored(diskJID, "web1", value.NewMap("return", "forged")); stored.Get("return") != true {
		t.Errorf("got %s in place of the stored return", value.JSON(stored))
	}
	writeBanks(t, cachedir, map[string]string{"nocache/" + diskJID + ".p": packed(true)})
	expect(diskJID, "db1", jobcache.NotKept)

	witness = jobcache.NewWitness(config.NewSource(parse(t, settings+"\ncache: mmap_cache")))
	expect(diskJID, "web1", jobcache.CannotTell)
}
