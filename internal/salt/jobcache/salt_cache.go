package jobcache

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/normalize"
)

// keySuffix ends the name of each file that the cache driver localfs writes.
const keySuffix = ".p"

// saltCache is the layout of the job cache salt_cache on the cache driver localfs. Each bank is a folder, and each key a
// msgpack file that appears whole. The banks loads, minions, endtimes and nocache have a key for each job, and
// returns/JID has one for each minion.
type saltCache struct{ hashedFolders }

func openSaltCache(m *config.Master, cache normalize.Cache) (Reader, error) {
	if driver := m.Opts.Text("cache"); driver != "localfs" {
		return nil, indirectError("its cache driver is " + driver)
	}
	folders, err := newHashedFolders(m)
	if err != nil {
		return nil, err
	}
	return &diskCache{layout: saltCache{folders}, cache: cache, root: folders.root}, nil
}

func (c saltCache) file(bank, key string) string { return filepath.Join(c.root, bank, key+keySuffix) }

// keys lists a bank, and counts its files that are no key. A bank that was never written is empty.
func (c saltCache) keys(bank string) (keys []string, foreign int, err error) {
	entries, err := os.ReadDir(filepath.Join(c.root, bank))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, 0, err
	}
	for _, entry := range entries {
		if key, ok := strings.CutSuffix(entry.Name(), keySuffix); ok {
			keys = append(keys, key)
		}
	}
	return keys, len(entries) - len(keys), nil
}

func (c saltCache) List(context.Context) (Listing, error) {
	jids, foreign, err := c.keys("loads")
	listing := newListing(jids)
	listing.Skipped += foreign
	return listing, err
}

func (c saltCache) jobPaths(jid string) (job, nocache string) {
	return c.file("loads", jid), c.file("nocache", jid)
}

func (c saltCache) returnPaths(jid, minion string) (first, file string) {
	file = c.file("returns/"+jid, minion)
	return file, file
}

func (c saltCache) openJob(jid string) (job *diskJob, answered []string, err error) {
	load, nocache := c.jobPaths(jid)
	if !plainName(jid) || absent(load) {
		return nil, nil, fs.ErrNotExist
	}
	job = newDiskJob(jid)
	job.readLoad(load)
	job.lossy = !absent(nocache)
	if path := c.file("minions", jid); !absent(path) {
		job.addMinions(readPacked(path))
	}
	ended, _ := readPacked(c.file("endtimes", jid)).(string)
	job.ended = normalize.ParseJobTime(ended)
	answered, _, err = c.keys("returns/" + jid)
	return job, answered, err
}

func (c saltCache) readReturn(job *diskJob, minion string) {
	_, file := c.returnPaths(job.stored.JID, minion)
	packed, written, _ := readFile(file) // What cannot be read does not unpack.
	job.addReturn(minion, packed, written)
}
