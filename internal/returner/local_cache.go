package returner

import (
	"context"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"hash"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/saltgate/saltgate/internal/config"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

const loadFile = ".load.p"

var hashTypes = map[string]func() hash.Hash{
	"md5": md5.New, "sha1": sha1.New, "sha224": sha256.New224, "sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New,
}

// localCache reads Salt's default job cache: a folder for each job, named by the hash of its jid.
type localCache struct {
	cache   normalize.Cache
	root    string
	newHash func() hash.Hash

	listing sync.Mutex
	// jids remembers each folder's job, so that a later listing opens only the new ones.
	jids map[string]string
}

func openLocalCache(m *config.Master, cache normalize.Cache) (Reader, error) {
	newHash, ok := hashTypes[m.Opts.Text("hash_type")]
	if !ok {
		return nil, indirectError("hash_type is " + value.Str(m.Opts.Get("hash_type")))
	}
	return &localCache{cache: cache, root: filepath.Join(m.CacheDir, "jobs"), newHash: newHash}, nil
}

func (*localCache) Direct() bool { return true }

func (*localCache) Close() error { return nil }

// shard is what one of the 256 top folders holds.
type shard struct {
	jids    map[string]string
	skipped int
	partial bool
}

func (c *localCache) List(ctx context.Context) (Listing, error) {
	c.listing.Lock()
	defer c.listing.Unlock()
	tops, err := c.tops()
	if err != nil {
		return Listing{}, err
	}
	shards, err := inParallel(ctx, tops, c.listShard)
	if err != nil {
		return Listing{}, err
	}
	all := shard{jids: make(map[string]string, len(c.jids))}
	for _, s := range shards {
		maps.Copy(all.jids, s.jids)
		all.skipped, all.partial = all.skipped+s.skipped, all.partial || s.partial
	}
	c.jids = all.jids
	listing := newListing(slices.Collect(maps.Values(all.jids)))
	listing.Skipped, listing.Partial = listing.Skipped+all.skipped, all.partial
	return listing, nil
}

func (c *localCache) tops() ([]fs.DirEntry, error) {
	tops, err := os.ReadDir(c.root)
	if errors.Is(err, fs.ErrNotExist) {
		// A master that has run no job may lack the folder, but not its cachedir.
		_, err = os.Stat(filepath.Dir(c.root))
	}
	if err != nil {
		return nil, storeError(c.cache.Name, err)
	}
	return tops, nil
}

func (c *localCache) listShard(top fs.DirEntry) (shard, error) {
	if top.Type().IsRegular() {
		return shard{skipped: 1}, nil
	}
	entries, err := os.ReadDir(filepath.Join(c.root, top.Name()))
	s := shard{jids: make(map[string]string, len(entries)), partial: err != nil && !errors.Is(err, fs.ErrNotExist)}
	for _, entry := range entries {
		folder := filepath.Join(top.Name(), entry.Name())
		jid, err := c.jids[folder], error(nil)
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

func (c *localCache) folder(jid string) string {
	h := c.newHash()
	h.Write([]byte(jid))
	sum := hex.EncodeToString(h.Sum(nil))
	return filepath.Join(sum[:2], sum[2:])
}

// inParallel applies f to each item on all processors, and keeps their order.
func inParallel[In, Out any](ctx context.Context, items []In, f func(In) (Out, error)) ([]Out, error) {
	results := make([]Out, len(items))
	group, ctx := errgroup.WithContext(ctx)
	workers := min(runtime.GOMAXPROCS(0), len(items))
	for worker := range workers {
		group.Go(func() (err error) {
			for i := worker; i < len(items) && err == nil; i += workers {
				if err = ctx.Err(); err == nil {
					results[i], err = f(items[i])
				}
			}
			return err
		})
	}
	return results, group.Wait()
}
