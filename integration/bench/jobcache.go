package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

const (
	cachedJobs = 20_000
	// rareEvery is how many jobs there are for each one of rareFunction, which fails.
	rareEvery    = 100
	rareFunction = "cmd.run"
)

// firstCached is when the oldest job of fillJobCache started. The others follow at intervals of a second.
var firstCached = time.Now().Add(-12 * time.Hour).Truncate(time.Second)

func cachedJID(i int) string { return normalize.JIDAt(firstCached.Add(time.Duration(i) * time.Second)) }

// fillJobCache writes cachedJobs jobs for web1 and db1 into local_cache, as the master does. It suits lab.Options.Prepare.
func fillJobCache(m *lab.Master) error {
	for i := range cachedJobs {
		jid := cachedJID(i)
		fun, arg, ret := "test.ping", []any{}, value.NewMap("return", true, "retcode", 0, "success", true)
		if i%rareEvery == 0 {
			fun, arg, ret = rareFunction, []any{"systemctl is-active nginx"}, value.NewMap("return", "inactive", "retcode", 3, "success", false)
		}
		load := value.NewMap("cmd", "publish", "tgt", "*", "fun", fun, "arg", arg, "tgt_type", "glob", "ret", "", "jid", jid, "user", "admin")
		sum := fmt.Sprintf("%x", sha256.Sum256([]byte(jid)))
		for name, content := range map[string][]byte{
			"jid": []byte(jid), ".load.p": value.Pack(load), ".minions.p": value.Pack([]string{"db1", "web1"}),
			"db1/return.p": value.Pack(ret), "web1/return.p": value.Pack(ret),
		} {
			path := filepath.Join(m.ConfigDir, "var/cache/salt/master/jobs", sum[:2], sum[2:], name)
			if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
				return err
			}
			if err := os.WriteFile(path, content, 0o600); err != nil {
				return err
			}
		}
	}
	return nil
}
