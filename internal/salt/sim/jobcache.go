package sim

import (
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/saltgate/saltgate/normalize/value"
)

// cacheTimeLayout is how the job cache and the jobs runner write times.
const cacheTimeLayout = "2006, Jan 02 15:04:05.000000"

// jobPath gives a path in the folder that the local_cache returner has for a job.
func (m *Master) jobPath(jid string, below ...string) string {
	sum := sha256.Sum256([]byte(jid))
	name := hex.EncodeToString(sum[:])
	return m.path("cachedir", append([]string{"jobs", name[:2], name[2:]}, below...)...)
}

// saveLoad stores a request whole, with its token or password, as Salt does.
// A second request with the same jid replaces the load, and adds to the expected minions.
func (m *Master) saveLoad(c *clock, jid string, load *value.Map, minions []string) {
	c.writeOrLog(m.jobPath(jid, "jid"), []byte(jid))
	c.writeOrLog(m.jobPath(jid, ".load.p"), value.Pack(load))
	expected := append(value.Strings(readPacked(m.jobPath(jid, ".minions.p"))), minions...)
	slices.Sort(expected)
	c.writeOrLog(m.jobPath(jid, ".minions.p"), value.Pack(value.FromStrings(slices.Compact(expected))))
}

// saveReturn stores what one minion, or the master itself, answered.
func (m *Master) saveReturn(c *clock, ret *value.Map) {
	jid, id := ret.Text("jid"), ret.Text("id")
	c.writeOrLog(m.jobPath(jid, id, "return.p"), value.Pack(ret.Only("return", "retcode", "success")))
	if ret.Has("out") {
		c.writeOrLog(m.jobPath(jid, id, "out.p"), value.Pack(ret.Get("out")))
	}
	if value.Truthy(m.opts().Get("job_cache_store_endtime")) {
		c.writeOrLog(m.jobPath(jid, "endtime"), []byte(m.now(c).Format(cacheTimeLayout)))
	}
}

// storedJIDs lists the jobs in the cache, oldest first.
func (m *Master) storedJIDs() []string {
	var jids []string
	root := os.DirFS(m.path("cachedir", "jobs"))
	paths, _ := fs.Glob(root, "*/*/jid")
	for _, path := range paths {
		if jid, err := fs.ReadFile(root, path); err == nil {
			jids = append(jids, string(jid))
		}
	}
	slices.Sort(jids)
	return jids
}

// storedLoad is the returner's get_load. It is empty for an unknown job.
func (m *Master) storedLoad(jid string) *value.Map {
	load := readMap(m.jobPath(jid, ".load.p")).Clone()
	if minions := readPacked(m.jobPath(jid, ".minions.p")); value.Truthy(minions) {
		load.Set("Minions", minions)
	}
	return load
}

// storedReturns is the returner's get_jid.
func (m *Master) storedReturns(jid string) *value.Map {
	returns := value.NewMap()
	entries, _ := os.ReadDir(m.jobPath(jid))
	for _, entry := range entries {
		dir := m.jobPath(jid, entry.Name())
		if ret := readMap(filepath.Join(dir, "return.p")); ret != nil {
			if out := readPacked(filepath.Join(dir, "out.p")); out != nil {
				ret.Set("out", out)
			}
			returns.Append(entry.Name(), ret)
		}
	}
	return returns
}

// merged gives the entries of all the maps. Later ones win.
func merged(maps ...*value.Map) *value.Map {
	out := value.NewMap()
	for _, m := range maps {
		for key, v := range m.All() {
			out.Set(key, v)
		}
	}
	return out
}
