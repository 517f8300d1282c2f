package jobs

import (
	"context"
	"time"
)

const (
	MaxPageBytes = maxPageBytes
	NamedMinions = namedMinions
	ValuesLife   = valuesLife
)

func (s *Service) DropValuesBefore(ctx context.Context, endedBefore time.Time) error {
	return s.dropValues(ctx, endedBefore)
}
