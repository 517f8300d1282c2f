package gateway

import "context"

type filesParts struct{}

func (g *Gateway) openFiles(ctx context.Context) error {
	return nil
}
