package gateway

import "context"

type jobsParts struct{}

func (g *Gateway) openJobs(ctx context.Context) error {
	return nil
}

// JobSettings tune the job index.
type JobSettings struct{}
