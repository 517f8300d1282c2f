package link_test

import (
	"context"
	"errors"
	"testing"

	"github.com/saltgate/saltgate/internal/salt/link"
)

func TestADetachedRequestEndsWithItsCallerUntilItHasSent(t *testing.T) {
	request, leave := context.WithCancel(t.Context())
	ctx := link.Detach(request)
	_, err := link.WhileWanted(ctx, func(ctx context.Context) (any, error) {
		leave()
		<-ctx.Done()
		return nil, ctx.Err()
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("a step that was waiting got %v", err)
	}
	sent, err := link.WhileWanted(ctx, func(context.Context) (bool, error) { return true, nil })
	if sent || !errors.Is(err, context.Canceled) {
		t.Errorf("a later step was sent, or got %v", err)
	}
}

func TestADetachedRequestThatHasSentGoesOn(t *testing.T) {
	request, leave := context.WithCancel(t.Context())
	defer leave()
	ctx := link.Detach(request)
	for step := range 2 {
		sent, err := link.WhileWanted(ctx, func(ctx context.Context) (bool, error) { return true, ctx.Err() })
		if !sent || err != nil {
			t.Errorf("step %d got %v", step, err)
		}
		leave()
	}
}
