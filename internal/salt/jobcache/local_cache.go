package jobcache

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// localCache is the layout of Salt's default job cache: a folder for each job, and in it one for each return.
type localCache struct {
	hashedFolders

	listing sync.Mutex
	// jids remembers each folder's job, so that a later listing opens only the new ones.
	jids map[string]string
}

func openLocalCache(m *config.Master, cache normalize.Cache) (Reader, error) {
	folders, err := newHashedFolders(m)
	if err != nil {
		return nil, err
	}
	return &diskCache{layout: &localCache{hashedFolders: folders}, cache: cache, root: folders.root}, nil
}

// shard is what one of the 256 top folders holds.
type shard struct {
	jids    map[string]string
	skipped int
	partial bool
}

func (c *localCache) List(ctx context.Context) (Listing, error) {
	c.listing.Lock()
	defer c.listing.Unlock()
	tops, err := os.ReadDir(c.root)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Listing{}, err
	}
	shards, err := inParallel(ctx, tops, c.listShard)
	if err != nil {
		return Listing{}, err
	}
	all := shard{jids: make(map[string]string, len(c.jids))}
	for _, s := range shards {
		maps.Copy(all.jids, s.jids)
		all.skipped += s.skipped
		all.partial = all.partial || s.partial
	}
	c.jids = all.jids
	listing := newListing(slices.Collect(maps.Values(all.jids)))
	listing.Skipped += all.skipped
	listing.Partial = all.partial
	return listing, nil
}

func (c *localCache) listShard(top fs.DirEntry) (shard, error) {
	if top.Type().IsRegular() {
		return shard{skipped: 1}, nil
	}
	entries, err := os.ReadDir(filepath.Join(c.root, top.Name()))
	s := shard{jids: make(map[string]string, len(entries)), partial: err != nil && !errors.Is(err, fs.ErrNotExist)}
	for _, entry := range entries {
		folder := filepath.Join(top.Name(), entry.Name())
		var err error
		jid := c.jids[folder]
		if jid == "" {
			jid, err = c.jidOf(folder)
		}
		switch {
		case err == nil:
			s.jids[folder] = jid
		case errors.Is(err, fs.ErrNotExist):
			// Salt makes a job's folder before its load, and never gives a load to some.
		default:
			s.skipped++
			s.partial = s.partial || errors.Is(err, fs.ErrPermission)
		}
	}
	return s, nil
}

// jidOf names the job in a folder. The load has the jid too, but may be large.
func (c *localCache) jidOf(folder string) (string, error) {
	dir := filepath.Join(c.root, folder)
	if _, err := os.Stat(filepath.Join(dir, loadFile)); err != nil {
		return "", err
	}
	text, _, _ := readFile(filepath.Join(dir, "jid"))
	jid := strings.TrimSpace(string(text))
	if c.folder(jid) != folder {
		packed, _, err := readFile(filepath.Join(dir, loadFile))
		if err != nil {
			return "", err
		}
		load, _ := unpack(packed).(*value.Map)
		jid = load.Text("jid")
	}
	if c.folder(jid) != folder {
		return "", errors.New("the folder is not that of its job")
	}
	return jid, nil
}
