package gateway

import "context"

type saltapiParts struct{}

func (g *Gateway) openSaltAPI(ctx context.Context) error {
	return nil
}
