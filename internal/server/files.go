package server

import (
	"context"

	v1 "github.com/saltgate/saltgate/handlers/v1"
	"github.com/saltgate/saltgate/internal/files"
	"github.com/saltgate/saltgate/internal/saltapi/shortcut"
)

func (g *Gateway) openFiles(ctx context.Context) (err error) {
	g.files, err = files.NewServer(ctx, files.Options{DB: g.db, Config: g.config, Reader: g.jobs, Log: g.log})
	if err != nil {
		return err
	}
	service := files.Service{Server: g.files}
	g.bus.AddListener(g.files)
	g.resources = append(g.resources, &v1.Files{Service: service})
	g.shortcuts = append(g.shortcuts, shortcut.Files{Server: g.files, Config: g.config, Reader: g.jobs}.Shortcut)
	g.tasks = append(g.tasks, g.files.Run)
	g.closers = append(g.closers, g.files.Close)
	return nil
}
