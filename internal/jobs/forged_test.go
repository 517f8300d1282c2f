package jobs

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/saltgate/saltgate/normalize/value"
)

// cacheFolder is a local_cache that holds only what a test puts there.
type cacheFolder struct {
	t   *testing.T
	dir string
}

func rigWithCacheFolder(t *testing.T, settings string) (*rig, cacheFolder) {
	dir := t.TempDir()
	check(t, os.Mkdir(filepath.Join(dir, "jobs"), 0o700))
	return newRig(t, "cachedir: "+dir+"\n"+settings), cacheFolder{t, dir}
}

func (c cacheFolder) write(jid, name string, content any) {
	sum := sha256.Sum256([]byte(jid))
	path := filepath.Join(c.dir, "jobs", hex.EncodeToString(sum[:1]), hex.EncodeToString(sum[1:]), name)
	check(c.t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(c.t, os.WriteFile(path, value.Pack(content), 0o600))
}

func TestHeldReturnCountsAsTheMasterStoredIt(t *testing.T) {
	r, cache := rigWithCacheFolder(t, "")
	jid := r.newJID()
	cache.write(jid, "jid", jid)
	r.announce(jid, "db1", "web1")
	r.answer(jid, "web1", "true", "retcode", int64(1))
	r.answer(jid, "web1", "forged after it")
	r.answer(jid, "db1", "forged alone")
	r.want(jid, "running db1:pending web1:pending")

	cache.write(jid, "web1/return.p", value.NewMap("return", "true", "retcode", int64(1)))
	r.eventually(jid, "running db1:pending web1:failed")
}

func TestReturnThatIsStoredLateHasItsResult(t *testing.T) {
	r, cache := rigWithCacheFolder(t, "")
	jid := r.newJID()
	cache.write(jid, "jid", jid)
	r.announce(jid, "web1")
	r.answer(jid, "web1", "late")
	time.Sleep(50 * time.Millisecond)
	r.want(jid, "running web1:pending")

	cache.write(jid, "web1/return.p", value.NewMap("return", "late", "retcode", int64(0)))
	r.eventually(jid, "succeeded web1:succeeded")
	if ret, err := r.Return(t.Context(), r.admin, jid, "web1"); err != nil || string(ret.Value) != `"late"` {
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
			jid := r.newJID()
			if c.file != "" {
				cache.write(jid, c.file, "")
			}
			r.announce(jid, "web1")
			r.answer(jid, "web1", true)
			r.want(jid, "succeeded web1:succeeded")
		})
	}
}

func TestForgeryCannotReplaceAStoredReturnThatTheBusMissed(t *testing.T) {
	r, cache := rigWithCacheFolder(t, "")
	jid := r.newJID()
	cache.write(jid, "web1/return.p", value.NewMap("return", "true", "retcode", int64(1)))
	r.announce(jid, "web1")
	r.answer(jid, "web1", "forged")
	r.want(jid, "failed web1:failed")
}

func TestStoredFailureOverrulesASuccessOnTheBus(t *testing.T) {
	r := newRig(t, "master_job_cache: mysql")
	jid := r.newJID()
	r.announce(jid, "db1", "web1")
	r.answer(jid, "web1", "forged")
	r.want(jid, "running db1:pending web1:succeeded")
	r.store(jid, nil, "web1", "db1")
	r.with(func() { r.cached[jid].Returns[0].Retcode = int64(1) })
	r.reconcile()
	r.want(jid, "failed db1:succeeded web1:failed")
}

// Whoever takes events may let go of the lock after each, and the next taker must not then find a minion silent.
func TestAConfirmedReturnIsForWhoeverTakesNext(t *testing.T) {
	r, cache := rigWithCacheFolder(t, manual)
	r.stop()
	jid := r.newJID()
	cache.write(jid, "jid", jid)
	r.announce(jid, "db1", "web1")
	for _, minion := range []string{"db1", "web1"} {
		r.answer(jid, minion, true)
		r.tracker.applyEvents(t.Context())
	}
	for _, minion := range []string{"db1", "web1"} {
		cache.write(jid, minion+"/return.p", value.NewMap("return", true, "retcode", int64(0)))
	}
	time.Sleep(250 * time.Millisecond) // Both are due for another look.
	events, _ := r.tracker.inbox.Take(func(string) bool { return true })
	for e := range events {
		check(t, r.tracker.apply(t.Context(), e))
		r.want(jid, "succeeded db1:succeeded web1:succeeded")
	}
	r.want(jid, "succeeded db1:succeeded web1:succeeded")
}
