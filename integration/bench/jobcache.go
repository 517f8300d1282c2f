package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

const (
	// rareEvery is how many jobs there are for each one of rareFunction, which fails.
	rareEvery    = 100
	rareFunction = "cmd.run"
)

// firstCached is when the oldest job of fillJobCache started. The others follow at intervals of a second.
var firstCached = time.Now().Add(-12 * time.Hour).Truncate(time.Second)

func cachedAt(i int) time.Time { return firstCached.Add(time.Duration(i) * time.Second) }

func cachedJID(i int) string { return normalize.JIDAt(cachedAt(i)) }

// fillJobCache writes jobs for web1 and db1 into local_cache, as the master does.
func fillJobCache(m *lab.Master, jobs int) (err error) {
	for i := 0; i < jobs && err == nil; i++ {
		jid := cachedJID(i)
		fun, arg, ret := "test.ping", []any{}, value.NewMap("return", true, "retcode", 0, "success", true)
		if i%rareEvery == 0 {
			fun = rareFunction
			arg = []any{"systemctl is-active nginx"}
			ret = value.NewMap("return", "inactive", "retcode", 3, "success", false)
		}
		load := value.NewMap("cmd", "publish", "tgt", "*", "fun", fun, "arg", arg, "tgt_type", "glob",
			"ret", "", "jid", jid, "user", "admin")
		err = errors.Join(storeLoad(m, load, []string{"db1", "web1"}),
			storeFile(m, jid, "db1/return.p", value.Pack(ret)), storeFile(m, jid, "web1/return.p", value.Pack(ret)))
	}
	return err
}

func storeLoad(m *lab.Master, load *value.Map, minions []string) error {
	jid := load.Text("jid")
	if err := storeFile(m, jid, "jid", []byte(jid)); err != nil {
		return err
	}
	if err := storeFile(m, jid, ".load.p", value.Pack(load)); err != nil {
		return err
	}
	return storeFile(m, jid, ".minions.p", value.Pack(minions))
}

func jobFolder(m *lab.Master, jid string) string {
	sum := fmt.Sprintf("%x", sha256.Sum256([]byte(jid)))
	return filepath.Join(m.ConfigDir, "var/cache/salt/master/jobs", sum[:2], sum[2:])
}

func storeFile(m *lab.Master, jid, name string, content []byte) error {
	path := filepath.Join(jobFolder(m, jid), name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o600)
}
