package gateway

import (
	"context"

	"github.com/saltgate/saltgate/internal/netapi"
)

type saltapiParts struct {
	// shortcuts are added by the services that can answer a Salt call from their own data.
	shortcuts []netapi.Shortcut
}

func (g *Gateway) openSaltAPI(ctx context.Context) error {
	return nil
}
