package jobs

import (
	"context"
	"sync"
)

// claim lets one request at a time, on any replica, work on a name.
func (s *Service) claim(ctx context.Context, name string) (release func(), err error) {
	here, err := s.claims.take(ctx, name)
	if err != nil {
		return nil, err
	}
	everywhere, err := s.Cluster.Lock(ctx, "job:"+name)
	if err != nil {
		here()
		return nil, err
	}
	return func() {
		everywhere()
		here()
	}, nil
}

// claims lets one request of this process at a time work on a name.
type claims struct {
	held sync.Map
}

func (c *claims) take(ctx context.Context, name string) (release func(), err error) {
	mine := make(chan struct{})
	for {
		other, taken := c.held.LoadOrStore(name, mine)
		if !taken {
			return func() {
				c.held.Delete(name)
				close(mine)
			}, nil
		}
		select {
		case <-other.(chan struct{}): //nolint:forcetypeassert // The map holds nothing else.
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
