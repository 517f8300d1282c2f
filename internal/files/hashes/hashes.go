// Package hashes remembers the ETags of files across restarts, so that unchanged content is read once.
// It depends on the store alone.
package hashes

import (
	"context"
	"embed"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/saltgate/saltgate/internal/platform/store"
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

// Cache holds one Sum for each source. Only those that are not saved yet are in memory. It is safe for concurrent use.
type Cache struct {
	db *store.DB

	mu       sync.Mutex
	unsaved  map[string]record
	prunedOn atomic.Int64
}

// Migrate brings the table up to date.
func Migrate(ctx context.Context, db *store.DB) error {
	return db.Local().Migrate(ctx, "files", migrations)
}

// Open keeps the cache in this host's own database, as a device and an inode mean nothing on another.
func Open(ctx context.Context, db *store.DB) (*Cache, error) {
	if err := Migrate(ctx, db); err != nil {
		return nil, err
	}
	return &Cache{db: db.Local(), unsaved: map[string]record{}}, nil
}

// Get gives the sum of a source, if it was taken from this version. A database that fails knows none.
func (c *Cache) Get(ctx context.Context, source, version string) (Sum, bool) {
	c.mu.Lock()
	r, known := c.unsaved[source]
	c.mu.Unlock()
	if !known {
		// The lookup takes less time than watching a context would.
		_ = store.Each(context.WithoutCancel(ctx), c.db, func(row store.Scanner) error {
			err := row.Scan(&r.version, &r.ETag, &r.Size, &r.usedOn)
			known = err == nil
			return err
		}, `SELECT version, etag, size, used_on FROM file_hashes WHERE source = $1`, source)
	}
	if !known || r.version != version {
		return Sum{}, false
	}
	if today()-r.usedOn >= touchDays {
		c.Put(source, version, r.Sum)
	}
	return r.Sum, true
}

// Put records the sum of a source, in place of that of any other version.
func (c *Cache) Put(source, version string, sum Sum) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unsaved[source] = record{sum, version, today()}
}

// Save writes what is new to the database, and once a day forgets what has long been unused.
// After a failure the next call tries again.
func (c *Cache) Save(ctx context.Context) error {
	c.mu.Lock()
	saving := maps.Clone(c.unsaved)
	c.mu.Unlock()
	for batch := range slices.Chunk(slices.Sorted(maps.Keys(saving)), batchSize) {
		if err := c.write(ctx, batch, saving); err != nil {
			return err
		}
	}
	c.forget(saving)
	return c.prune(ctx)
}

func (c *Cache) write(ctx context.Context, sources []string, records map[string]record) error {
	return c.db.Write(ctx, func(tx *store.Tx) error {
		for _, source := range sources {
			r := records[source]
			_, err := tx.Exec(ctx, `
				INSERT INTO file_hashes (source, version, etag, size, used_on) VALUES ($1, $2, $3, $4, $5)
				ON CONFLICT (source) DO UPDATE SET version = $2, etag = $3, size = $4, used_on = $5`,
				source, r.version, r.ETag, r.Size, r.usedOn)
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// forget drops the saved records from memory. It makes a new map, as a map never shrinks.
func (c *Cache) forget(saved map[string]record) {
	c.mu.Lock()
	defer c.mu.Unlock()
	newer := map[string]record{}
	for source, r := range c.unsaved {
		if saved[source] != r {
			newer[source] = r
		}
	}
	c.unsaved = newer
}

func (c *Cache) prune(ctx context.Context) error {
	day := today()
	if c.prunedOn.Swap(day) == day {
		return nil
	}
	_, err := c.db.Exec(ctx, `DELETE FROM file_hashes WHERE used_on < $1`, day-keepDays)
	return err
}

func today() int64 { return time.Now().Unix() / (24 * 60 * 60) }
