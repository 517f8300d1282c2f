package gateway

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	v1 "github.com/saltgate/saltgate/handlers/v1"
	"github.com/saltgate/saltgate/internal/auth"
	"github.com/saltgate/saltgate/internal/store"
)

func (g *Gateway) openStore(context.Context) (err error) {
	dir := cmp.Or(g.settings.DataDir, filepath.Join("/", g.localSettings().Text("root_dir"), "var/lib/saltgate"))
	if g.db, err = store.Open(dir); err != nil {
		return fmt.Errorf("%w (--data-dir sets the folder)", err)
	}
	g.closers = append(g.closers, g.db.Close)
	g.secret, err = g.db.Secret()
	return err
}

func (g *Gateway) openAuth(ctx context.Context) (err error) {
	g.auth, err = auth.New(ctx, auth.Options{DB: g.db, Link: g.link, Secret: g.secret, Settings: g.masterSettings, Log: g.log})
	if err != nil {
		return err
	}
	g.tasks = append(g.tasks, g.auth.Run)
	g.resources = append(g.resources, v1.Logins{Service: g.auth})
	return nil
}
