package main

import (
	"context"
	"errors"

	"github.com/saltgate/saltgate/integration/lab"
)

const largeTree fileTree = 100_000

var _ = register(suite{
	Name: "100,000 files", Large: true, Run: benchLargeTree,
	Lab: &lab.Options{Minions: lab.NoMinions, MasterConfig: siteConfig, Prepare: largeTree.fill},
})

func benchLargeTree(ctx context.Context, b *bench) error {
	// The first listing reads every file, and the first after a restart none.
	first := b.newCaller(largeTree.listing(b))
	cold, err := first.call(ctx)
	if err = errors.Join(err, b.Gateway.Restart(ctx)); err != nil {
		return err
	}
	restarted, err := first.call(ctx)
	b.note("The first listing takes %s, and the first after a restart %s.", duration(cold), duration(restarted))
	return errors.Join(err, first.check(), b.compareAll(ctx,
		beside("`GET /api/v1/files` with ETags, beside names alone",
			largeTree.listing(b), largeTree.names(b.SaltAPI), faster(20)),
		beside("`fileserver.file_list`", largeTree.names(b.Dialect), largeTree.names(b.SaltAPI), faster(20)),
	), largeTree.changes(ctx, b))
}
