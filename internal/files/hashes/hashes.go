// Package hashes remembers the ETags of files across restarts, so that unchanged content is read once.
// It depends on the store alone.
package hashes

import (
	"context"
	"embed"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/saltgate/saltgate/internal/store"
)

//go:embed migrations
var migrations embed.FS

// Table is the one that the package has. It is always in the data folder.
const Table = "file_hashes"

const (
	// keepDays is how long a hash outlives its last use.
	keepDays = 30
	// touchDays is how stale the stored day of a hash's last use may get.
	touchDays = 7
	// batchSize keeps a transaction short, since the job index waits for the same writer.
	batchSize = 500
)

// Sum is what reading a file tells.
type Sum struct {
	ETag string
	Size int64
}

type record struct {
	Sum
	version string
	usedOn  int64
}

// Cache holds one Sum for each source, in memory, and saves them when it is told to. It is safe for concurrent use.
type Cache struct {
	db *store.DB

	mu       sync.Mutex
	records  map[string]record
	unsaved  map[string]struct{}
	prunedOn int64
}

// Migrate brings the table up to date.
func Migrate(ctx context.Context, db *store.DB) error {
	return db.Local().Migrate(ctx, "files", migrations)
}

// Open loads the cache from this host's own database, as a device and an inode mean nothing on another.
func Open(ctx context.Context, db *store.DB) (*Cache, error) {
	db = db.Local()
	if err := Migrate(ctx, db); err != nil {
		return nil, err
	}
	c := &Cache{db: db, records: map[string]record{}, unsaved: map[string]struct{}{}}
	return c, store.Each(ctx, db, func(row store.Scanner) error {
		var source string
		var r record
		err := row.Scan(&source, &r.version, &r.ETag, &r.Size, &r.usedOn)
		c.records[source] = r
		return err
	}, `SELECT source, version, etag, size, used_on FROM file_hashes`)
}

// Get gives the sum of a source, if it was taken from this version.
func (c *Cache) Get(source, version string) (Sum, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	r, ok := c.records[source]
	if !ok || r.version != version {
		return Sum{}, false
	}
	if today()-r.usedOn >= touchDays {
		c.put(source, r)
	}
	return r.Sum, true
}

// Put records the sum of a source, in place of that of any other version.
func (c *Cache) Put(source, version string, sum Sum) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.put(source, record{Sum: sum, version: version})
}

func (c *Cache) put(source string, r record) {
	r.usedOn = today()
	c.records[source] = r
	c.unsaved[source] = struct{}{}
}

// Save writes what is new to the database, and once a day forgets what has long been unused.
// After a failure the next call tries again.
func (c *Cache) Save(ctx context.Context) error {
	c.mu.Lock()
	sources := slices.Collect(maps.Keys(c.unsaved))
	c.mu.Unlock()
	slices.Sort(sources)
	for batch := range slices.Chunk(sources, batchSize) {
		if err := c.write(ctx, batch); err != nil {
			return err
		}
	}
	return c.prune(ctx)
}

func (c *Cache) write(ctx context.Context, sources []string) error {
	written := map[string]record{}
	c.mu.Lock()
	for _, source := range sources {
		written[source] = c.records[source]
	}
	c.mu.Unlock()
	err := c.db.Write(ctx, func(tx *store.Tx) error {
		for source, r := range written {
			if _, err := tx.Exec(ctx, `INSERT INTO file_hashes (source, version, etag, size, used_on) VALUES ($1, $2, $3, $4, $5)
				ON CONFLICT (source) DO UPDATE SET version = $2, etag = $3, size = $4, used_on = $5`,
				source, r.version, r.ETag, r.Size, r.usedOn); err != nil {
				return err
			}
		}
		return nil
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	for source, r := range written {
		if err == nil && c.records[source] == r {
			delete(c.unsaved, source)
		}
	}
	return err
}

func (c *Cache) prune(ctx context.Context) error {
	day := today()
	c.mu.Lock()
	due := c.prunedOn != day
	if c.prunedOn = day; due {
		maps.DeleteFunc(c.records, func(_ string, r record) bool { return r.usedOn < day-keepDays })
	}
	c.mu.Unlock()
	if !due {
		return nil
	}
	_, err := c.db.Exec(ctx, `DELETE FROM file_hashes WHERE used_on < $1`, day-keepDays)
	return err
}

func today() int64 { return time.Now().Unix() / (24 * 60 * 60) }
