package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/saltgate/saltgate/handlers"
	"github.com/saltgate/saltgate/internal/platform/store"
)

// StoreSettings say where saltgate keeps its tables, and the key that seals what is secret in them.
type StoreSettings struct {
	Database   string `placeholder:"URL" help:"A PostgreSQL database for logins, tokens, the audit trail, rollouts and the job index, as postgres://USER:PASSWORD@HOST/NAME?sslmode=verify-full. Default: SQLite in the data folder."`
	SecretFile string `placeholder:"FILE" help:"The key that signs logins and seals Salt tokens: a copy of a data folder's secret.key, or a line of at least 32 random characters. Replicas need the same one. Default: secret.key in the data folder."`
}

func (g *Gateway) storeOptions(s Settings) (o store.Options, err error) {
	o = store.Options{
		Dir: cmp.Or(s.DataDir, filepath.Join("/", g.localSettings().Text("root_dir"), "var/lib/saltgate")),
		URL: s.Database, Shared: s.Redis != "", Log: g.log,
	}
	if o.Shared && o.URL == "" {
		return o, errors.New("--redis needs --database, as replicas share their tables")
	}
	if s.SecretFile != "" {
		o.Secret, err = store.ReadSecret(s.SecretFile)
		if err != nil {
			return o, fmt.Errorf("--secret-file: %w", err)
		}
	} else if o.Shared {
		return o, errors.New("--redis needs --secret-file, with the same key for every replica; " +
			"`openssl rand -hex 32` makes one")
	}
	return o, nil
}

func (g *Gateway) openStore(ctx context.Context) error {
	o, err := g.storeOptions(g.settings)
	if err != nil {
		return err
	}
	g.db, err = store.Open(ctx, o)
	if err != nil {
		return nameSetting(err)
	}
	g.secret = g.db.Secret()
	g.closers = append(g.closers, g.db.Close)
	g.checks = append(g.checks, handlers.Check{Name: "database", Run: func(ctx context.Context) (string, error) {
		return string(g.db.Kind()), g.db.Check(ctx)
	}})
	return nil
}
