package rollout

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/audit"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/jobs"
	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/internal/platform/store/storetest"
	"github.com/saltgate/saltgate/internal/platform/testkit"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/value"
)

const year = 365 * 24 * time.Hour

// stored gives a service with one rollout.
func stored(t *testing.T, p progress) (*Service, record) {
	s, err := Open(t.Context(), Options{
		DB: storetest.Open(t, store.SQLite), Secret: store.Secret("secret"), Log: slog.New(slog.DiscardHandler),
	})
	testkit.Check(t, err)
	request := Request{Job: jobs.Request{Fun: "test.ping"}}
	r := record{id: store.NewID(time.Now()), shown: request.shown(api.Target{Tgt: "*", TgtType: "glob"}), progress: p}
	r.owner = "pam:ann"
	_, err = s.insert(t.Context(), r, roster{}, request)
	testkit.Check(t, err)
	return s, r
}

func TestAPauseCountsElapsedTime(t *testing.T) {
	for name, c := range map[string]struct{ before, during, want time.Duration }{
		"a step forward":            {during: year, want: time.Minute},
		"a step back":               {during: -year, want: time.Minute},
		"a step back during a stop": {before: -year, want: time.Minute},
		"a stop":                    {before: 20 * time.Second, want: 40 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			s, r := stored(t, progress{
				Status: api.RolloutRunning, Size: 1, Total: 2, Waves: 1, Pause: time.Minute,
				NextAt: began.Add(time.Minute),
			})
			s.now = func() time.Time {
				if time.Since(began) < time.Second {
					return time.Now().Add(c.before)
				}
				return time.Now().Add(c.during)
			}
			time.AfterFunc(10*time.Second, s.changes.announce) // Another rollout moves on.
			testkit.Check(t, s.pauseAndBegin(t.Context(), r))
			if r, err := s.record(t.Context(), r.id); err != nil || r.Open == nil || time.Since(began) != c.want {
				t.Errorf("with %s the pause took %v, and the open wave is %v, %v", name, time.Since(began), r.Open, err)
			}
		})
	}
}

func TestACancelWaitsForTheDisk(t *testing.T) {
	const normal, full = 1, 2
	s, r := stored(t, progress{Status: api.RolloutRunning})
	var err error
	s.Trail, err = audit.Open(t.Context(), s.DB, s.Log)
	testkit.Check(t, err)
	_, err = s.DB.Exec(t.Context(), `CREATE TABLE commits (synchronous BIGINT);
		CREATE TRIGGER noted AFTER UPDATE ON rollouts
		BEGIN INSERT INTO commits SELECT synchronous FROM pragma_synchronous; END`)
	testkit.Check(t, err)
	owner := auth.NewCaller(link.Token{Name: "ann", Eauth: "pam"}, func() *value.Map { return nil })
	testkit.Check(t, s.Cancel(t.Context(), owner, r.id))
	if err := s.Cancel(t.Context(), owner, r.id); !errors.Is(err, api.Conflict) {
		t.Errorf("a second cancel gives %v", err)
	}
	testkit.Check(t, s.step(t.Context(), r, func(*progress) {}))
	got, err := store.All(t.Context(), s.DB, store.Column[int], `SELECT * FROM commits`)
	if !slices.Equal(got, []int{full, normal}) {
		t.Errorf("a cancel and a later step were committed with synchronous = %v, %v", got, err)
	}
}

func TestAStoppedRolloutAgesByTheRetentionDate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, r := stored(t, progress{Status: api.RolloutRunning})
		testkit.Check(t, s.Halt(t.Context()))
		ended := time.Now()
		time.Sleep(year)
		for _, age := range []time.Duration{retention - time.Hour, retention + time.Hour} {
			s.RetentionNow = func() time.Time { return ended.Add(age) }
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			s.Run(ctx)
			cancel()
			if _, err := s.record(t.Context(), r.id); (err == nil) != (age < retention) {
				t.Errorf("at the age of %v, reading it gives %v", age, err)
			}
		}
	})
}
