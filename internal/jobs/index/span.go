package index

import (
	"context"
	"time"

	"github.com/saltgate/saltgate/internal/platform/retention"
	"github.com/saltgate/saltgate/internal/platform/store"
)

// Span gives when the oldest and the newest job of a database started. It needs no open index.
func Span(ctx context.Context, db *store.DB) (retention.Span, error) {
	if err := Migrate(ctx, db); err != nil {
		return retention.Span{}, err
	}
	return store.One(ctx, db, func(row store.Scanner) (span retention.Span, err error) {
		var oldest, newest *int64
		err = row.Scan(&oldest, &newest)
		if oldest != nil {
			span = retention.Span{Oldest: time.Unix(0, *oldest), Newest: time.Unix(0, *newest)}
		}
		return span, err
	}, `SELECT (SELECT MIN(seq) FROM jobs), (SELECT MAX(seq) FROM jobs)`)
}
