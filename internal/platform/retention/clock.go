// Package retention says when old records may be removed, so that neither a wrong clock nor a forgotten setting
// loses any. A Policy stores how long one kind of record is kept, and the Clock gives the date to count its age from.
//
// The Clock reads the host's clock, and keeps the readings of the last week of saltgate's uptime. Each reading gives
// an estimate of the date: its own date plus the uptime since. The earliest estimate wins.
//
// So when the host's clock jumps forward, which looks the same as a long downtime, records go on ageing at their usual
// pace, and the new date is accepted after a week. A jump back is followed at once, so that records written meanwhile
// do not seem old when the clock is corrected.
//
// The package depends only on store.
package retention

import (
	"context"
	"embed"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/saltgate/saltgate/internal/platform/store"
)

// These are in seconds.
const (
	// window is the uptime for which a reading is kept.
	window = 7 * 24 * 3600
	// tolerance is a jump forward that is accepted at once, so that a short restart delays no removal.
	tolerance = 3600
	saveEvery = 60
)

//go:embed migrations
var migrations embed.FS

// Migrate brings the package's tables up to date.
func Migrate(ctx context.Context, db *store.DB) error {
	return db.Migrate(ctx, "retention", migrations)
}

// Clock is safe for concurrent use. Replicas share its readings.
type Clock struct {
	db  *store.DB
	log *slog.Logger
	// read gives the host's date, and the time since the process began. Both are in seconds.
	read func() (date, elapsed int64)
	// earlierUptime is saltgate's total uptime before this process began.
	earlierUptime atomic.Int64
	// origin is the least "date minus uptime" among the readings in the window.
	origin atomic.Int64
}

// Open opens the stored clock, which needs Run.
// lastUsed stands for a reading if there is none yet, and is zero for a new database.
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
		_, err = c.db.Exec(ctx, `INSERT INTO clock_readings SELECT 0, $1 WHERE NOT EXISTS (SELECT 1 FROM clock_readings)`,
			lastUsed.Unix())
	}
	if err != nil {
		return err
	}
	return c.save(ctx)
}

// Now gives the date to count a record's age from. It is never later than the host's.
func (c *Clock) Now() time.Time {
	date, elapsed := c.read()
	return time.Unix(min(date, c.origin.Load()+c.earlierUptime.Load()+elapsed+tolerance), 0)
}

// Run reads the host's clock until ctx ends. A failure to save only delays removals.
func (c *Clock) Run(ctx context.Context) {
	_, saved := c.read()
	tick := time.Tick(time.Second)
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-tick:
		}
		date, elapsed := c.read()
		steppedBack := date-elapsed-c.earlierUptime.Load() < c.origin.Load()-tolerance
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
		running := max(stored, c.earlierUptime.Load()+elapsed) // Time in which several replicas run counts once.
		err = tx.Queue(ctx, `DELETE FROM clock_readings WHERE running < $1 OR origin >= $2`, running-window, date-running)
		if err != nil {
			return err
		}
		if err := tx.Queue(ctx, `INSERT INTO clock_readings VALUES ($1, $2)`, running, date-running); err != nil {
			return err
		}
		origin, err := store.One(ctx, tx, store.Column[int64], `SELECT MIN(origin) FROM clock_readings`)
		if err != nil {
			return err
		}
		c.origin.Store(origin)
		c.earlierUptime.Store(running - elapsed)
		return nil
	})
}
