package gateway

import "context"

type returnerParts struct{}

func (g *Gateway) openReturner(ctx context.Context) error {
	return nil
}
