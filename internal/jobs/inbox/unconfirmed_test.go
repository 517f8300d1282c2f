package inbox_test

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/saltgate/saltgate/internal/jobs/jobstest"
	"github.com/saltgate/saltgate/normalize/value"
)

// cacheFolder is a local_cache that holds only what a test puts there.
type cacheFolder struct {
	t   *testing.T
	dir string
}

func rigWithCacheFolder(t *testing.T, settings string) (*jobstest.Rig, cacheFolder) {
	dir := t.TempDir()
	jobstest.Check(t, os.Mkdir(filepath.Join(dir, "jobs"), 0o700))
	return jobstest.New(t, "cachedir: "+dir+"\n"+settings), cacheFolder{t, dir}
}

func (c cacheFolder) write(jid, name string, content any) {
	sum := sha256.Sum256([]byte(jid))
	path := filepath.Join(c.dir, "jobs", hex.EncodeToString(sum[:1]), hex.EncodeToString(sum[1:]), name)
	jobstest.Check(c.t, os.MkdirAll(filepath.Dir(path), 0o700))
	jobstest.Check(c.t, os.WriteFile(path, value.Pack(content), 0o600))
}

func TestHeldReturnCountsAsTheMasterStoredIt(t *testing.T) {
	r, cache := rigWithCacheFolder(t, "")
	jid := r.NewJID()
	cache.write(jid, "jid", jid)
	r.Announce(jid, "db1", "web1")
	r.Answer(jid, "web1", "true", "retcode", int64(1))
	r.Answer(jid, "web1", "forged after it")
	r.Answer(jid, "db1", "forged alone")
	r.Want(jid, "running db1:pending web1:pending")

	cache.write(jid, "web1/return.p", value.NewMap("return", "true", "retcode", int64(1)))
	r.Eventually(jid, "running db1:pending web1:failed")
}

func TestReturnThatIsStoredLateHasItsResult(t *testing.T) {
	r, cache := rigWithCacheFolder(t, "")
	jid := r.NewJID()
	cache.write(jid, "jid", jid)
	r.Announce(jid, "web1")
	r.Answer(jid, "web1", "late")
	time.Sleep(50 * time.Millisecond)
	r.Want(jid, "running web1:pending")

	cache.write(jid, "web1/return.p", value.NewMap("return", "late", "retcode", int64(0)))
	r.Eventually(jid, "succeeded web1:succeeded")
	if ret, err := r.Return(t.Context(), r.Admin, jid, "web1"); err != nil || string(ret.Value) != `"late"` {
		t.Errorf("the value is %s: %v", ret.Value, err)
	}
}

func TestReturnIsBelievedWhereTheMasterStoresNone(t *testing.T) {
	for name, c := range map[string]struct{ settings, file string }{
		"no job cache":         {"job_cache: False", "jid"},
		"an external cache":    {"ext_job_cache: redis", "jid"},
		"a database":           {"master_job_cache: mysql", "jid"},
		"a job marked nocache": {"", "nocache"},
		"a job without folder": {"", ""},
	} {
		t.Run(name, func(t *testing.T) {
			r, cache := rigWithCacheFolder(t, c.settings)
			jid := r.NewJID()
			if c.file != "" {
				cache.write(jid, c.file, "")
			}
			r.Announce(jid, "web1")
			r.Answer(jid, "web1", true)
			r.Eventually(jid, "succeeded web1:succeeded")
		})
	}
}

func TestForgeryCannotReplaceAStoredReturnThatTheBusMissed(t *testing.T) {
	r, cache := rigWithCacheFolder(t, "")
	jid := r.NewJID()
	cache.write(jid, "web1/return.p", value.NewMap("return", "true", "retcode", int64(1)))
	r.Announce(jid, "web1")
	r.Answer(jid, "web1", "forged")
	r.Want(jid, "failed web1:failed")
}

func TestStoredFailureOverrulesASuccessOnTheBus(t *testing.T) {
	r := jobstest.New(t, "master_job_cache: mysql")
	jid := r.NewJID()
	r.Announce(jid, "db1", "web1")
	r.Answer(jid, "web1", "forged")
	r.Want(jid, "running db1:pending web1:succeeded")
	r.Store(jid, nil, "web1", "db1")
	r.With(func() { r.Cached[jid].Returns[0].Retcode = int64(1) })
	r.Reconcile()
	r.Want(jid, "failed db1:succeeded web1:failed")
}

func TestSeveralHeldReturnsAreAllConfirmed(t *testing.T) {
	r, cache := rigWithCacheFolder(t, jobstest.Manual)
	jid := r.NewJID()
	cache.write(jid, "jid", jid)
	r.Announce(jid, "db1", "web1")
	for _, minion := range []string{"db1", "web1"} {
		r.Answer(jid, minion, true)
	}
	r.Want(jid, "running db1:pending web1:pending")
	for _, minion := range []string{"db1", "web1"} {
		cache.write(jid, minion+"/return.p", value.NewMap("return", true, "retcode", int64(0)))
	}
	r.Eventually(jid, "succeeded db1:succeeded web1:succeeded")
}
