// Package retention gives the date by which old records are removed, so that a wrong clock loses none.
//
// That is the earliest date that the last week of running time supports: each reading of the host's clock is carried
// forward by the time that saltgate has run since, and the least counts. So a step forward, which looks the same as a
// long stop, is believed once it has held for a week, and until then records age at their usual pace.
// A step back is followed at once, which keeps what is recorded meanwhile from seeming old when the clock is put right.
//
// The package depends only on store.
package retention

import (
	"cmp"
	"context"
	"embed"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/saltgate/saltgate/internal/platform/store"
)

// These are in seconds.
const (
	// probation is the running time for which a reading counts.
	probation = 7 * 24 * 3600
	// leeway is a step forward that is believed at once, so that a restart puts nothing off.
	leeway    = 3600
	saveEvery = 60
)

//go:embed migrations
var migrations embed.FS

// Migrate brings the package's table up to date.
func Migrate(ctx context.Context, db *store.DB) error {
	return db.Migrate(ctx, "retention", migrations)
}

// Clock is safe for concurrent use. Replicas share its readings.
type Clock struct {
	db  *store.DB
	log *slog.Logger
	// read gives the host's date, and the time since the process began. Both are in seconds.
	read func() (date, elapsed int64)
	// earlier is the running time before this process began.
	earlier atomic.Int64
	// origin is the least of the readings that count.
	origin atomic.Int64
}

// Open opens the stored clock, which needs Run. lastUsed stands for a reading if there is none yet, and is zero for a new database.
func Open(ctx context.Context, db *store.DB, lastUsed time.Time, log *slog.Logger) (*Clock, error) {
	began := time.Now()
	c := &Clock{db: db.Lane("retention"), log: log, read: func() (date, elapsed int64) {
		return time.Now().Unix(), int64(time.Since(began).Seconds())
	}}
	return c, c.open(ctx, lastUsed)
}

func (c *Clock) open(ctx context.Context, lastUsed time.Time) error {
	err := Migrate(ctx, c.db)
	if err == nil && !lastUsed.IsZero() {
		_, err = c.db.Exec(ctx, `INSERT INTO clock_readings SELECT 0, $1 WHERE NOT EXISTS (SELECT 1 FROM clock_readings)`, lastUsed.Unix())
	}
	if err != nil {
		return err
	}
	return c.save(ctx)
}

// Now gives the date to count a record's age from. It is never later than the host's.
func (c *Clock) Now() time.Time {
	date, elapsed := c.read()
	return time.Unix(min(date, c.origin.Load()+c.earlier.Load()+elapsed+leeway), 0)
}

// Run reads the host's clock until ctx ends. A failure to save only puts removals off.
func (c *Clock) Run(ctx context.Context) {
	_, saved := c.read()
	for tick := time.Tick(time.Second); ctx.Err() == nil; {
		select {
		case <-ctx.Done():
		case <-tick:
		}
		date, elapsed := c.read()
		steppedBack := date-elapsed-c.earlier.Load() < c.origin.Load()-leeway
		if steppedBack || elapsed-saved >= saveEvery || ctx.Err() != nil {
			if err := c.save(context.WithoutCancel(ctx)); err != nil {
				c.log.Warn("the running time was not saved", "error", err)
			}
			saved = elapsed
		}
	}
}

// save adds a reading, and drops those that can no longer be the least.
func (c *Clock) save(ctx context.Context) error {
	return c.db.Write(ctx, func(tx *store.Tx) error {
		stored, err := store.One(ctx, tx, store.Column[int64], `SELECT COALESCE(MAX(running), 0) FROM clock_readings`)
		if err != nil {
			return err
		}
		date, elapsed := c.read()
		running := max(stored, c.earlier.Load()+elapsed) // Time in which several replicas run counts once.
		err = cmp.Or(
			tx.Queue(ctx, `DELETE FROM clock_readings WHERE running < $1 OR origin >= $2`, running-probation, date-running),
			tx.Queue(ctx, `INSERT INTO clock_readings VALUES ($1, $2)`, running, date-running))
		origin, originErr := store.One(ctx, tx, store.Column[int64], `SELECT MIN(origin) FROM clock_readings`)
		if err = cmp.Or(err, originErr); err == nil {
			c.origin.Store(origin)
			c.earlier.Store(running - elapsed)
		}
		return err
	})
}
