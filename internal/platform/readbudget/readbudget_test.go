package readbudget

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

const huge = 50 << 20

// reserving starts a request that reserves, and returns when that has its share or is waiting for it.
func reserving(ctx context.Context, b *Budget, bytes int) (request context.Context, done chan error) {
	request, done = b.Begin(ctx), make(chan error, 1)
	go func() { done <- Reserve(context.WithoutCancel(request), bytes) }()
	synctest.Wait()
	return request, done
}

func TestLargeReadsTakeTurnsAndSmallerOnesPassThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := New()
		first, firstDone := reserving(t.Context(), b, huge)
		_, second := reserving(t.Context(), b, huge)
		_, page := reserving(t.Context(), b, Large)
		_, small := reserving(t.Context(), b, Free)
		if len(firstDone) != 1 || len(second) != 0 || len(page) != 1 || len(small) != 1 {
			t.Fatalf("let through: first %d, second %d, page %d, small %d",
				len(firstDone), len(second), len(page), len(small))
		}
		if err := Reserve(first, huge); err != nil {
			t.Errorf("a request that has a share got %v", err)
		}
		Release(first)
		Release(first)
		if err := <-second; err != nil {
			t.Error(err)
		}
	})
}

func TestAWaiterLeavesWithItsClient(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := New()
		reserving(t.Context(), b, huge)
		client, leave := context.WithCancel(t.Context())
		request, done := reserving(client, b, huge)
		leave()
		if err := <-done; !errors.Is(err, context.Canceled) || Reserved(request) != 0 {
			t.Errorf("got %v, with %d bytes reserved", err, Reserved(request))
		}
	})
}

func TestASlowClientIsOverdueOnlyWhileOthersWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := New()
		slow, _ := reserving(t.Context(), b, huge)
		client, leave := context.WithCancel(t.Context())
		_, done := reserving(client, b, huge)
		if Overdue(slow) {
			t.Error("it is overdue at once")
		}
		time.Sleep(maxHold + time.Second)
		if !Overdue(slow) {
			t.Error("it may keep another waiting for ever")
		}
		leave()
		if err := <-done; err == nil {
			t.Error("a client that has left got its reservation")
		}
		if Overdue(slow) {
			t.Error("it is overdue though nobody waits")
		}
	})
}
