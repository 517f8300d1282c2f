package fleet

import (
	"errors"
	"testing"
	"time"

	"github.com/saltgate/saltgate/internal/platform/store"
)

func TestAFollowerForgetsAMinionOnlyUntilTheLeaderHas(t *testing.T) {
	ctx := t.Context()
	must := func(errs ...error) {
		t.Helper()
		if err := errors.Join(errs...); err != nil {
			t.Fatal(err)
		}
	}
	db, err := store.Open(ctx, store.Options{Dir: t.TempDir()})
	must(err)
	t.Cleanup(func() { must(db.Close()) })
	must(Migrate(ctx, db))
	leader, err := loadActivity(ctx, db)
	must(err)
	follower, err := loadActivity(ctx, db)
	must(err)

	leader.recordSeen("web1", time.Now())
	must(leader.save(ctx), follower.load(ctx))
	follower.forget([]string{"web1"})
	must(follower.load(ctx), follower.load(ctx))
	if h := follower.of("web1"); h != (history{}) {
		t.Errorf("the deleted minion's history has come back: %v", h)
	}

	leader.forget([]string{"web1"})
	must(leader.save(ctx), follower.load(ctx))
	if len(follower.unsaved) > 0 {
		t.Errorf("the follower still keeps %v", follower.unsaved)
	}
	leader.recordSeen("web1", time.Now()) // A new machine of that name is found in the job cache.
	must(leader.save(ctx), follower.load(ctx))
	if got, want := follower.of("web1"), leader.of("web1"); got != want {
		t.Errorf("the follower has %v, want %v", got, want)
	}
}
