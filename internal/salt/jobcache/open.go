package jobcache

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// directReaders open the stores that are read without the master. None connects before its first read.
var directReaders = map[string]func(*config.Master, normalize.Cache) (Reader, error){
	"local_cache": openLocalCache, "salt_cache": openSaltCache,
	"redis": openRedis, "mongo": openMongo, "influxdb": openInfluxDB, "mysql": openMySQL,
	"postgres": openPostgres, "pgjsonb": openPostgres, "postgres_local_cache": openPostgres,
}

// Open gives the reader of whichever job cache the configuration names, now or after an edit.
// Stores without a direct reader are read through salt. A fault in the settings is the error of each read.
func Open(source *config.Source, salt Salt) Reader {
	return &following{source: source, salt: salt}
}

// Configured describes the job cache that the master's jobs runner reads.
func Configured(m *config.Master) normalize.Cache {
	return cacheOf(m, cmp.Or(m.Opts.Text("ext_job_cache"), m.Opts.Text("master_job_cache")))
}

// cacheOf describes a returner as this master uses it.
func cacheOf(m *config.Master, name string) normalize.Cache {
	cache := normalize.CacheOf(name)
	members := value.Strings(m.Opts.Get("multi_returner"))
	if m.Opts.Text("master_job_cache") == "multi_returner" && len(members) > 0 {
		// A member that raises keeps the return from those after it.
		position := max(slices.Index(members, name), 0)
		cache.Lossy = slices.ContainsFunc(members[:position+1], func(member string) bool { return normalize.CacheOf(member).Lossy }) ||
			cache.Lossy && name != "multi_returner"
	}
	// This driver leaves out a return that it cannot decode: one with integer keys, or whose last byte is zero.
	cache.Lossy = cache.Lossy || name == "salt_cache" && m.Opts.Text("cache") == "mmap_cache"
	// With an external cache the master stores no return, and a minion that cannot reach the store loses its own.
	cache.Lossy = cache.Lossy || m.Opts.Text("ext_job_cache") != "" || !value.Truthy(m.Opts.Get("job_cache"))
	return cache
}

// source is one store that the configuration names.
type source struct {
	Reader
	name string
	// indirect says why the store is read through the master.
	indirect error
}

// openSources opens the stores that together hold the master's jobs.
func openSources(m *config.Master, salt Salt) ([]source, error) {
	own, external := m.Opts.Text("master_job_cache"), m.Opts.Text("ext_job_cache")
	names := []string{own}
	if members := value.Strings(m.Opts.Get("multi_returner")); own == "multi_returner" && !m.Remote {
		// Members that are no job cache of Salt's are most often write-only, such as a chat or a metrics sink.
		if members = slices.DeleteFunc(members, unlisted); len(members) > 0 {
			names = members
		}
	}
	if external != "" && !slices.Contains(names, external) {
		names = append(names, external)
	}
	var sources []source
	for _, name := range names {
		s, err := openSource(m, name, salt)
		if err != nil {
			return nil, errors.Join(err, readers(sources).Close())
		}
		// The jobs runner reads nothing but the external cache, when there is one.
		if s.indirect == nil || external == "" || name == external {
			sources = append(sources, s)
		}
	}
	return sources, nil
}

func unlisted(name string) bool {
	cache := normalize.CacheOf(name)
	return cache.Custom || cache.Unlistable && directReaders[name] == nil
}

func openSource(m *config.Master, name string, salt Salt) (source, error) {
	cache := cacheOf(m, name)
	var reader Reader
	var err error
	if open, ok := directReaders[name]; m.Remote {
		err = indirectError("the master is on another host")
	} else if !ok {
		err = indirectError("saltgate has no reader for it")
	} else {
		reader, err = open(m, cache)
	}
	if _, indirect := errors.AsType[indirectError](err); indirect {
		return source{&viaMaster{cache: cache, salt: salt}, name, err}, nil
	}
	return source{Reader: reader, name: name}, err
}

func readers(sources []source) Reader {
	if len(sources) == 1 {
		return sources[0].Reader
	}
	all := make(merged, len(sources))
	for i, s := range sources {
		all[i] = s.Reader
	}
	return all
}

// following opens the stores anew whenever the configuration changes.
type following struct {
	source *config.Source
	salt   Salt

	mu     sync.Mutex
	opened *config.Master
	reader Reader
}

func (f *following) current() (Reader, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	// Learning the master's release seldom changes what a reader depends on, and a new reader would lack the last listing.
	m := f.source.Current()
	if f.opened == nil || m.Opts != f.opened.Opts || m.KeepJobs != f.opened.KeepJobs {
		sources, err := openSources(m, f.salt)
		if err != nil {
			return nil, err
		}
		if f.reader != nil {
			// Nothing was written, so nothing is lost if this fails.
			_ = f.reader.Close()
		}
		f.opened, f.reader = m, readers(sources)
	}
	return f.reader, nil
}

func (f *following) List(ctx context.Context) (Listing, error) {
	reader, err := f.current()
	if err != nil {
		return Listing{}, err
	}
	return reader.List(ctx)
}

func (f *following) Read(ctx context.Context, jids []string) (Batch, error) {
	reader, err := f.current()
	if err != nil {
		return Batch{}, err
	}
	return reader.Read(ctx, jids)
}

func (f *following) Direct() bool {
	reader, err := f.current()
	return err != nil || reader.Direct()
}

func (f *following) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.reader == nil {
		return nil
	}
	return f.reader.Close()
}
