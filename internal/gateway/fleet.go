package gateway

import "context"

type fleetParts struct{}

func (g *Gateway) openFleet(ctx context.Context) error {
	return nil
}
