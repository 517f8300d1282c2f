package jobcache

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestAReadEndsOnlyWhenTheStoreFallsSilent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, resetIdle, cancel := withIdleTimeout(t.Context())
		defer cancel()
		for range 10 {
			time.Sleep(readTimeout / 2)
			resetIdle()
		}
		if ctx.Err() != nil {
			t.Fatal("a store that kept answering was given up")
		}
		time.Sleep(readTimeout + time.Second)
		if err := readError(ctx, "mysql", ctx.Err()); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a silent store gives %v", err)
		}
	})
}
