package store

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
)

// Options say where the tables are.
type Options struct {
	// Dir is the data folder. Each process needs one of its own, even with a URL.
	Dir string
	// URL names a PostgreSQL database. Without it the tables are in the data folder.
	URL string
	// Shared admits other processes that set it too, and have the same secret.
	Shared bool
	// Secret, if not nil, takes the place of the data folder's own.
	Secret Secret
	// Log, if not nil, hears when the database fails and recovers.
	Log *slog.Logger
}

// ErrFolder and ErrServer tell which of the options a failure to open is about.
var (
	ErrFolder = errors.New("data folder")
	ErrServer = errors.New("PostgreSQL")
)

// Open opens the data folder, and then the database that the options name. It creates the folder and its SQLite
// database if need be, makes it owner-only, and refuses one that another saltgate is using.
func Open(ctx context.Context, o Options) (*DB, error) {
	if o.Log == nil {
		o.Log = slog.New(slog.DiscardHandler)
	}
	local, err := openFolder(o)
	if err != nil {
		return nil, fmt.Errorf("%w %s: %w", ErrFolder, o.Dir, err)
	}
	if o.URL == "" {
		return local, nil
	}
	o.Secret = local.secret
	server, err := openPostgres(ctx, o, local)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%w: %w", ErrServer, err), local.Close())
	}
	return &DB{engine: server, kind: PostgreSQL, shared: o.Shared, local: local, secret: o.Secret}, nil
}

func openFolder(o Options) (*DB, error) {
	file, err := openSQLite(o.Dir, o.Log)
	if err != nil {
		return nil, err
	}
	db := &DB{engine: file, kind: SQLite, folder: o.Dir, secret: o.Secret}
	db.local = db
	if db.secret == nil {
		db.secret, err = folderSecret(o.Dir)
		if err != nil {
			return nil, errors.Join(err, db.Close())
		}
	}
	return db, nil
}
