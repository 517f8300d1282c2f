package fleet

import (
	"context"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/registry"
	"github.com/saltgate/saltgate/internal/salt/release"
	"github.com/saltgate/saltgate/normalize/value"
)

// location is what the master's settings and release say of where keys and minion data are.
type location struct {
	release release.Release
	// pkiDir and dataDir are empty when only the master can read them.
	pkiDir, dataDir string
	// registry has no CacheDir when only the master can read it.
	registry registry.Files
	hashType string
	// noDataCache says that the master keeps no minion data, and noDataEvents that it announces none.
	noDataCache, noDataEvents bool
}

func locate(m *config.Master) location {
	return location{
		release: m.Release, pkiDir: m.KeyDir(), dataDir: m.MinionDataDir(), registry: m.ResourceRegistry(),
		hashType:     m.Opts.Text("hash_type"),
		noDataCache:  !value.Truthy(m.Opts.Get("minion_data_cache")),
		noDataEvents: m.Opts.Has("minion_data_cache_events") && m.Opts.Get("minion_data_cache_events") != true,
	}
}

// keysViaMaster reports whether only the master can read its keys.
func (l location) keysViaMaster() bool { return l.pkiDir == "" }

// dataViaMaster reports whether there is minion data that only the master can read.
func (l location) dataViaMaster() bool { return l.dataDir == "" && !l.noDataCache }

// A keySource gives the master's keys.
type keySource interface {
	// keys gives the keys as they are now: the same keyring until they change.
	keys(ctx context.Context) (*keyring, error)
	// fingerprint fills in the fingerprints that can be read, of keys that a call to keys has just given.
	fingerprint(ctx context.Context, keys []api.Key) error
	// forget says that a key has just been changed.
	forget()
}

// A dataSource gives the master's cached minion data.
type dataSource interface {
	// load hands keep an entry for each id that may have data. One minion's bad data is no error.
	load(ctx context.Context, ids []string, keep func(entry)) error
	// changed reports whether a minion's data may differ from the known version.
	changed(id string, known version) bool
}

// An entry is one minion as it was read.
type entry struct {
	id string
	version
	// data is the msgpack of a map with the grains and pillar that are known, or nil. It is good until keep returns.
	data []byte
	// grains and pillar take its place for a cache that keeps them apart. Each is the msgpack of a map, or nil.
	grains, pillar []byte
	// err says why the data cannot be read.
	err error
}

// A version tells one state of a minion's cached data from another.
type version struct {
	// cachedAt is in nanoseconds since 1970, and 0 if unknown.
	cachedAt, size int64
	// pillarAt is the like for a pillar that has a file of its own.
	pillarAt int64
	// expires is when the master stops believing the data, in seconds since 1970, and 0 for never.
	expires int64
	// listed says that the cache has a place for the minion, even if that holds only its mine.
	listed bool
	// unread says that the file could not be read, as when open files ran out. Such a version is never the present one.
	unread bool
}

func (v version) cachedTime() *time.Time {
	if v.cachedAt == 0 {
		return nil
	}
	return new(time.Unix(0, v.cachedAt).UTC())
}

// noData is the source for a master that caches nothing.
type noData struct{}

func (noData) changed(string, version) bool { return false }

func (noData) load(context.Context, []string, func(entry)) error { return nil }
