package audit

import (
	"context"
	"embed"

	"github.com/saltgate/saltgate/internal/platform/store"
)

//go:embed migrations
var migrations embed.FS

// Migrate brings the package's tables up to date.
func Migrate(ctx context.Context, db *store.DB) error { return db.Migrate(ctx, "audit", migrations) }
