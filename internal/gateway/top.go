package gateway

import "context"

type topParts struct{}

func (g *Gateway) openTop(ctx context.Context) error {
	return nil
}
