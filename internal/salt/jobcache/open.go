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

// opener makes the reader of one kind of store. It does not connect before the first read.
type opener func(*config.Master, normalize.Cache) (Reader, error)

// diskReaders open the stores that are files on the master's host.
var diskReaders = map[string]opener{"local_cache": openLocalCache, "salt_cache": openSaltCache}

// serverReaders open the stores that are servers.
var serverReaders = map[string]opener{
	"redis": openRedis, "mongo": openMongo, "influxdb": openInfluxDB, "mysql": openMySQL,
	"postgres": openPostgres, "pgjsonb": openPostgres, "postgres_local_cache": openPostgres,
}

// directReader gives the opener of a store that can be read without the master, or nil.
func directReader(name string) opener {
	if open := diskReaders[name]; open != nil {
		return open
	}
	return serverReaders[name]
}

// Open gives the reader of whichever job cache the configuration names, now or after an edit.
// Stores without a direct reader are read through salt. A fault in the settings is the error of each read.
func Open(source *config.Source, salt Salt) Reader {
	return &reloadingReader{source: source, salt: salt}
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
		isLossy := func(member string) bool { return normalize.CacheOf(member).Lossy }
		cache.Lossy = slices.ContainsFunc(members[:position+1], isLossy) || cache.Lossy && name != "multi_returner"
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
	if own == "multi_returner" && !m.Remote {
		// Members that are no job cache of Salt's are most often write-only, such as a chat or a metrics sink.
		members := slices.DeleteFunc(value.Strings(m.Opts.Get("multi_returner")), unlisted)
		if len(members) > 0 {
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
	return cache.Custom || cache.Unlistable && directReader(name) == nil
}

func openSource(m *config.Master, name string, salt Salt) (source, error) {
	cache := cacheOf(m, name)
	var reader Reader
	var err error
	open := directReader(name)
	switch {
	case m.Remote:
		err = indirectError("the master is on another host")
	case open == nil:
		err = indirectError("saltgate has no reader for it")
	default:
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

// reloadingReader opens the stores anew whenever the configuration changes.
type reloadingReader struct {
	source *config.Source
	salt   Salt

	mu     sync.Mutex
	opened *config.Master
	reader Reader
}

func (f *reloadingReader) current() (Reader, error) {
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

func (f *reloadingReader) List(ctx context.Context) (Listing, error) {
	reader, err := f.current()
	if err != nil {
		return Listing{}, err
	}
	return reader.List(ctx)
}

func (f *reloadingReader) Read(ctx context.Context, jids []string) (Batch, error) {
	reader, err := f.current()
	if err != nil {
		return Batch{}, err
	}
	return reader.Read(ctx, jids)
}

func (f *reloadingReader) Direct() bool {
	reader, err := f.current()
	return err != nil || reader.Direct()
}

func (f *reloadingReader) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.reader == nil {
		return nil
	}
	return f.reader.Close()
}
