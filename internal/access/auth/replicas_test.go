//go:build external

package auth

import (
	"errors"
	"testing"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/cluster"
	"github.com/saltgate/saltgate/internal/platform/servertest"
	"github.com/saltgate/saltgate/internal/platform/store/storetest"
	"github.com/saltgate/saltgate/internal/platform/testkit"
)

func TestAReplicaThatMissedWordOfALogoutStillRefusesIt(t *testing.T) {
	for name, lose := range map[string]func(*testing.T, *servertest.Redis){
		"Redis is well":  func(*testing.T, *servertest.Redis) {},
		"it is flushed":  func(t *testing.T, r *servertest.Redis) { testkit.Check(t, r.Client.FlushAll(t.Context()).Err()) },
		"it is restored": func(t *testing.T, r *servertest.Redis) { r.Stop(); r.Start(t) },
	} {
		t.Run(name, func(t *testing.T) {
			server, db, master := servertest.StartRedis(t), storetest.Chosen(t), &directory{}
			replica := func(o *Options) {
				c, err := cluster.Open(t.Context(), cluster.Options{URL: server.URL, Log: quiet})
				testkit.Check(t, err)
				t.Cleanup(func() { _ = c.Close() })
				o.Cluster = c
			}
			one, other := newService(t, db, master, replica), newService(t, db, master, replica)
			login := logIn(t, one)
			callerOf(t, other, login.JWT)
			// The test must not pass only because the confirmation has grown old.
			callerOf(t, other, login.JWT).confirmed.Load().at = time.Now().Add(time.Hour)
			testkit.Check(t, server.Client.Save(t.Context()).Err())
			testkit.Check(t, one.Logout(t.Context(), login.Caller))
			lose(t, server)
			testkit.Eventually(t, "a refusal", func() bool {
				_, err := other.Authenticate(t.Context(), login.JWT)
				if err == nil {
					t.Fatal("the login is still valid")
				}
				return errors.Is(err, api.Unauthenticated)
			})
		})
	}
}
