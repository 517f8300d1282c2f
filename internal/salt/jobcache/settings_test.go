package jobcache_test

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/testkit"
	rt "github.com/saltgate/saltgate/internal/salt/jobcache/jobcachetest"
	"github.com/saltgate/saltgate/normalize/value"
)

func TestWhichStoresAreReadDirectly(t *testing.T) {
	for settings, want := range map[string]bool{
		"master_job_cache: mysql":                                                true,
		"master_job_cache: mysql\nmysql.pass: sdb://vault/mysql":                 false,
		"master_job_cache: pgjsonb\nreturner.pgjsonb: {pass: 'sdb://vault/pg'}":  false,
		"master_job_cache: redis\nredis.cluster_mode: true":                      false,
		"master_job_cache: salt_cache":                                           true,
		"master_job_cache: salt_cache\ncache: mmap_cache":                        false,
		"hash_type: sha3_256":                                                    false,
		"ext_job_cache: memcache":                                                false,
		"ext_job_cache: redis\nmaster_job_cache: memcache":                       true,
		"master_job_cache: multi_returner\nmulti_returner: [local_cache, kafka]": true,
		"master_job_cache: multi_returner\nmulti_returner: [local_cache, etcd]":  false,
		"master_job_cache: multi_returner\nmulti_returner: [custom]":             false,
	} {
		if got := open(t, settings, nil).Direct(); got != want {
			t.Errorf("%q: direct is %v", settings, got)
		}
	}
}

func TestLocalCacheFolders(t *testing.T) {
	const jid = "20270102030405060708_77"
	pack := func(v any) string { return string(value.Pack(v)) }
	load := pack(value.NewMap("jid", jid, "fun", "test.ping", "tgt", "*", "tgt_type", "glob"))
	sound := map[string]string{
		".load.p": load, ".minions.p": pack([]string{"web1"}),
		"web1/return.p": pack(value.NewMap("return", true, "retcode", 0)),
	}
	for name, c := range map[string]struct {
		settings string
		files    map[string]string
		want     api.JobStatus
	}{
		"no jid file":              {"", nil, api.JobSucceeded},
		"a syndic's silent minion": {"", map[string]string{".minions.s1.p": pack([]string{"far1"})}, api.JobIncomplete},
		"a syndic's list is cut":   {"", map[string]string{".minions.s1.p": "\x92"}, api.JobUnknown},
		"a return in the old form": {"", map[string]string{"web1/return.p": pack(true)}, api.JobUnknown},
		"a half-written return": {
			"", map[string]string{".minions.s1.p": pack([]string{"db1"}), "db1/tmp": ""}, api.JobUnknown,
		},
		"nocache":       {"", map[string]string{".minions.s1.p": pack([]string{"far1"}), "nocache": ""}, api.JobUnknown},
		"job_cache off": {"job_cache: false\n", map[string]string{".minions.s1.p": pack([]string{"far1"})}, api.JobUnknown},
	} {
		t.Run(name, func(t *testing.T) {
			cachedir := t.TempDir()
			writeJob(t, cachedir, jid, sound)
			writeJob(t, cachedir, jid, c.files)
			// Neither a pipe nor a stray file may stop the reader.
			testkit.Check(t, os.MkdirAll(filepath.Join(cachedir, "jobs/zz/stray"), 0o700))
			testkit.Check(t, syscall.Mkfifo(filepath.Join(cachedir, "jobs/zz/stray/.load.p"), 0o600))
			testkit.Check(t, os.WriteFile(filepath.Join(cachedir, "jobs/README"), nil, 0o600))
			listing, batch := readAll(t, open(t, c.settings+"cachedir: "+cachedir, nil))
			if len(batch.Records) != 1 || listing.Skipped != 2 || listing.Partial {
				t.Fatalf("got %+v and %+v", listing, batch)
			}
			if job, _ := rt.Describe(batch.Records[0]); job.Status != c.want {
				t.Errorf("the job is %s, want %s", job.Status, c.want)
			}
		})
	}
}

func TestAReturnThatIsBeingWrittenIsNotLost(t *testing.T) {
	const jid = "20270102030405060708"
	cachedir := t.TempDir()
	writeJob(t, cachedir, jid, map[string]string{
		".load.p":    string(value.Pack(value.NewMap("jid", jid, "fun", "test.ping", "tgt", "*", "tgt_type", "glob"))),
		".minions.p": string(value.Pack([]string{"web1"})), "web1/tmp": "",
	})
	cache := open(t, "cachedir: "+cachedir, nil)
	if _, batch := readAll(t, cache); len(batch.Records) != 1 || len(batch.Records[0].Returns) != 0 || batch.Skipped != 0 {
		t.Errorf("while it is written: %+v", batch)
	}
	folders, _ := filepath.Glob(filepath.Join(cachedir, "jobs/*/*/web1"))
	testkit.Check(t, os.Chtimes(folders[0], time.Time{}, time.Now().Add(-time.Hour)))
	_, batch := readAll(t, cache)
	if len(batch.Records) != 1 || len(batch.Records[0].Returns) != 1 || !batch.Records[0].Returns[0].Lost {
		t.Errorf("an hour later: %+v", batch)
	}
}

func BenchmarkLocalCache(b *testing.B) {
	cachedir := b.TempDir()
	for i := range 2000 {
		jid := fmt.Sprintf("20270102030405%06d", i)
		answer := string(value.Pack(value.NewMap("return", true, "retcode", 0, "success", true)))
		writeJob(b, cachedir, jid, map[string]string{
			"jid": jid,
			".load.p": string(value.Pack(value.NewMap(
				"jid", jid, "fun", "test.ping", "arg", []any{}, "tgt", "*", "tgt_type", "glob",
			))),
			".minions.p": string(value.Pack([]string{"web1", "db1"})), "web1/return.p": answer, "db1/return.p": answer,
		})
	}
	for b.Loop() {
		readAll(b, open(b, "cachedir: "+cachedir, nil))
	}
}
