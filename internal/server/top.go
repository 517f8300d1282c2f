package server

import (
	"context"

	v1 "github.com/saltgate/saltgate/handlers/v1"
	"github.com/saltgate/saltgate/internal/states/tops"
)

func (g *Gateway) openTop(context.Context) error {
	service := tops.Service{Files: g.files, Fleet: g.fleet, Reader: g.jobs, Config: g.config}
	g.resources = append(g.resources, v1.Tops{Service: service})
	return nil
}
