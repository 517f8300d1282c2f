package server

import (
	"context"
	"errors"
	"fmt"

	"github.com/saltgate/saltgate/internal/access/audit"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/automation/rollout"
	"github.com/saltgate/saltgate/internal/files/hashes"
	"github.com/saltgate/saltgate/internal/fleet"
	"github.com/saltgate/saltgate/internal/jobs"
	"github.com/saltgate/saltgate/internal/jobs/index"
	"github.com/saltgate/saltgate/internal/platform/retention"
	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/internal/salt/learner"
)

// migrateAll brings every service's tables up to date, without opening the services.
func migrateAll(ctx context.Context, db *store.DB) error {
	for _, migrate := range []func(context.Context, *store.DB) error{
		retention.Migrate, audit.Migrate, auth.Migrate, index.Migrate, rollout.Migrate, fleet.Migrate, hashes.Migrate,
		learner.Migrate,
	} {
		if err := migrate(ctx, db); err != nil {
			return err
		}
	}
	return nil
}

// MoveDatabase moves a data folder's tables to PostgreSQL.
func MoveDatabase(ctx context.Context, dir, url string) ([]store.Count, error) {
	counts, err := store.Move(ctx, dir, url, migrateAll, hashes.Table)
	return counts, nameSetting(err)
}

// RepairDatabase rebuilds a data folder's damaged database.
// It also gives the number of jobs that were left out for lack of a part.
func RepairDatabase(ctx context.Context, dir string) (r store.Repaired, jobsRemoved int, err error) {
	r, err = store.Repair(ctx, dir, migrateAll, func(ctx context.Context, db *store.DB) (err error) {
		jobsRemoved, err = jobs.Rebuild(ctx, db)
		return err
	})
	return r, jobsRemoved, nameSetting(err)
}

// BackUpDatabase copies a data folder's database to a new file.
func BackUpDatabase(ctx context.Context, dir, file string) error {
	return nameSetting(store.Backup(ctx, dir, file))
}

// nameSetting adds the setting that a failure to open the store is about.
func nameSetting(err error) error {
	switch {
	case errors.Is(err, store.ErrServer):
		return fmt.Errorf("--database: %w", err)
	case errors.Is(err, store.ErrFolder):
		return fmt.Errorf("%w (--data-dir sets the folder)", err)
	}
	return err
}
