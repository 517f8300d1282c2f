package auth

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/audit"
	"github.com/saltgate/saltgate/internal/platform/cluster"
	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/internal/platform/store/storetest"
	"github.com/saltgate/saltgate/internal/platform/testkit"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/internal/salt/release"
	"github.com/saltgate/saltgate/normalize/value"
)

const rules = `{"external_auth": {
	"pam": {"ann": ["test.ping"], "ops%": ["@jobs"]},
	"saltgate": {"ann": ["test.ping"], "ops%": ["@jobs"]}
}}`

var quiet = slog.New(slog.DiscardHandler)

// directory is a master that takes every password, and gives everybody the same groups.
type directory struct {
	link.Link
	groups  []string
	revoked []string
}

func (d *directory) Login(_ context.Context, c link.Credentials) (link.Token, error) {
	return link.Token{
		Value: rand.Text(), Name: c.Username, Eauth: c.Eauth, Groups: d.groups, Start: time.Now(),
		Expire: time.Now().Add(time.Hour),
	}, nil
}

func (*directory) CheckToken(context.Context, string) (link.Token, error) {
	return link.Token{}, nil
}

func (d *directory) Revoke(_ context.Context, token string) error {
	d.revoked = append(d.revoked, token)
	return nil
}

// newService gives a service that hears nothing from other replicas, as it is not run.
func newService(t testing.TB, db *store.DB, master *directory, change func(*Options)) *Service {
	settings, err := value.ParseJSON([]byte(rules))
	testkit.Check(t, err)
	trail, err := audit.Open(t.Context(), db, quiet)
	testkit.Check(t, err)
	o := Options{
		DB: db, Link: master, Secret: store.Secret("the replicas' secret"),
		Settings: func() *value.Map { return settings.(*value.Map) },
		Delegate: Delegate{groupsEauth, "s3cret"}, Trail: trail, Log: quiet,
	}
	change(&o)
	s, err := New(t.Context(), o)
	testkit.Check(t, err)
	return s
}

func alone(*Options) {}

func logIn(t testing.TB, s *Service) Login {
	t.Helper()
	login, err := s.Login(t.Context(), link.Credentials{Eauth: "pam", Username: "ann"}, "192.0.2.1:1")
	testkit.Check(t, err)
	return login
}

func callerOf(t *testing.T, s *Service, token string) *Caller {
	t.Helper()
	caller, err := s.Authenticate(t.Context(), token)
	testkit.Check(t, err)
	return caller
}

func TestALoginStoredWithoutItsLinkIsTakenAsItIs(t *testing.T) {
	db := storetest.Chosen(t)
	for _, proxy := range []bool{false, true} {
		s, token := newService(t, db, &directory{}, func(o *Options) { o.Proxy = proxy }), rand.Text()
		fields := value.NewMap(
			"token", "0f", "name", "ann", "eauth", "pam", "groups", []string{"ops"}, "start", time.Now().UTC(),
			"expire", time.Now().Add(time.Hour).UTC(),
		)
		sealed := s.logins.cipher.Seal(nil, nil, value.Pack(fields), []byte(digest(token)))
		_, err := db.Exec(t.Context(), `INSERT INTO logins VALUES ($1, 0, $2)`, digest(token), sealed)
		testkit.Check(t, err)
		if caller := callerOf(t, s, token); caller.Identity().Token != "0f" || !caller.Rights().ReadsAllJobs() {
			t.Errorf("got %+v", caller.Token)
		}
	}
}

func TestAnAPITokenFollowsItsOwnersLatestGroups(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		master := &directory{groups: []string{"ops"}}
		s := newService(t, db, master, alone)
		old := logIn(t, s).Caller
		create := func(name string) string {
			token, err := s.CreateToken(t.Context(), old, api.TokenRequest{Name: name, Write: true})
			testkit.Check(t, err)
			return token.Secret
		}
		token := create("before")
		before := callerOf(t, s, token)
		stream, cancel := s.WhileValid(t.Context(), before)
		defer cancel()

		master.groups = nil
		logIn(t, newService(t, db, master, func(o *Options) { o.Proxy = true }))
		s.recheckStreams(t.Context())
		if !callerOf(t, s, token).Rights().ReadsAllJobs() || stream.Err() != nil {
			t.Error("a login through salt-api, which tells no groups, took them away")
		}

		logIn(t, s)
		after := callerOf(t, s, token)
		s.recheckStreams(t.Context())
		if after.Rights().ReadsAllJobs() || stream.Err() == nil {
			t.Error("the token or its stream still has the group's rights")
		}
		if after.Value == before.Value || !slices.Contains(master.revoked, before.Value) {
			t.Error("the token still writes with the Salt token that has the group")
		}
		if callerOf(t, s, create("after")).Rights().ReadsAllJobs() {
			t.Error("an older login made a token with the group")
		}

		master.groups = []string{"ops"}
		logIn(t, s)
		if !callerOf(t, s, token).Rights().ReadsAllJobs() {
			t.Error("the token did not get the group back")
		}
	})
}

func TestAnAPITokenThatAWrongClockExpiredIsHiddenAndKept(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		s, ctx := newService(t, db, &directory{}, alone), t.Context()
		ann := logIn(t, s).Caller
		create := func(name string) string {
			token, err := s.CreateToken(ctx, ann, api.TokenRequest{Name: name})
			testkit.Check(t, err)
			return token.Secret
		}
		const year = 365 * 24 * time.Hour
		step := func(by time.Duration) {
			_, err := db.Exec(ctx, `UPDATE api_tokens SET expires_at = expires_at - $1`, int64(by.Seconds()))
			testkit.Check(t, err)
		}
		kept, _ := create("kept"), create("replaced")
		step(year)
		testkit.Check(t, s.sweepTokens(ctx, time.Now().Add(-year)))
		create("replaced")
		list, err := s.Tokens(ctx, ann, "", 10)
		_, refusal := s.Authenticate(ctx, kept)
		if err != nil || len(list.Items) != 1 || !errors.Is(refusal, api.Unauthenticated) {
			t.Errorf("the list is %+v, %v, and the expired token gave %v", list.Items, err, refusal)
		}
		step(-year)
		callerOf(t, s, kept)
		testkit.Check(t, s.sweepTokens(ctx, time.Now().Add(year)))
		if _, err := s.Authenticate(ctx, kept); err == nil {
			t.Error("a token is kept past the retention date")
		}
	})
}

func TestARestoreBringsNoRevokedTokenBack(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		s, ctx := newService(t, db, &directory{}, alone), t.Context()
		ann := logIn(t, s).Caller
		revoked, revokedErr := s.CreateToken(ctx, ann, api.TokenRequest{Name: "revoked"})
		kept, keptErr := s.CreateToken(ctx, ann, api.TokenRequest{Name: "kept"})
		_, backupErr := db.Exec(ctx, `CREATE TABLE backup AS SELECT * FROM api_tokens`)
		testkit.Check(t, errors.Join(revokedErr, keptErr, backupErr, s.RevokeToken(ctx, ann, revoked.ID)))
		_, err := db.Exec(ctx, `INSERT INTO api_tokens SELECT * FROM backup WHERE name = 'revoked'`)
		testkit.Check(t, err)
		s = newService(t, db, &directory{}, alone)
		callerOf(t, s, kept.Secret)
		if _, err := s.Authenticate(ctx, revoked.Secret); !errors.Is(err, api.Unauthenticated) {
			t.Errorf("the revoked token gave %v", err)
		}
	})
}

func TestASignInThatIsRefusedStillTakesGroupsAway(t *testing.T) {
	s := newService(t, storetest.Chosen(t), &directory{}, alone)
	login, err := s.LoginAs(t.Context(), "bob", []string{"ops"})
	testkit.Check(t, err)
	token, err := s.CreateToken(t.Context(), login.Caller, api.TokenRequest{Name: "wall"})
	testkit.Check(t, err)
	callerOf(t, s, token.Secret)
	_, refusal := s.LoginAs(t.Context(), "bob", nil)
	_, err = s.Authenticate(t.Context(), token.Secret)
	if !errors.Is(refusal, api.Forbidden) || !errors.Is(err, api.Unauthenticated) {
		t.Errorf("the sign-in gave %v, and the token %v", refusal, err)
	}
}

func TestFailuresAreLimitedByAddressAndForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limit := throttle{(*cluster.Cluster)(nil).Timers("failures"), []byte("key")}
		guesses := func(from string, user func() string) (n int) {
			for name := user(); limit.admit(t.Context(), from, name) == nil; name = user() {
				testkit.Check(t, limit.failed(t.Context(), from, name))
				n++
			}
			return n
		}
		ann := func() string { return "ann" }
		got := []int{
			guesses("192.0.2.1:1", ann), guesses("192.0.2.2:1", ann), guesses("[2001:db8::1]:1", rand.Text),
			guesses("[2001:db8::2]:1", ann),
		}
		time.Sleep(2 * userEvery)
		got = append(got, guesses("192.0.2.1:2", ann))
		if !slices.Equal(got, []int{userBurst, userBurst, addressBurst, 0, 2}) {
			t.Errorf("guesses allowed: %v", got)
		}
	})
}

func BenchmarkLogin(b *testing.B) {
	s := newService(b, storetest.Open(b, store.SQLite), &directory{}, alone)
	for b.Loop() {
		logIn(b, s)
	}
}

func TestEveryKindOfLoginHasTheRightsOfTheMastersRelease(t *testing.T) {
	old := release.Release{Series: 3007, Patch: 8}
	s := newService(t, storetest.Chosen(t), &directory{}, func(o *Options) {
		o.Release = func() release.Release { return old }
	})
	signedOn, err := s.LoginAs(t.Context(), "bob", []string{"ops"})
	testkit.Check(t, err)
	token, err := s.CreateToken(t.Context(), signedOn.Caller, api.TokenRequest{Name: "wall"})
	testkit.Check(t, err)
	for kind, caller := range map[string]*Caller{
		"a password": logIn(t, s).Caller, "single sign-on": signedOn.Caller, "an API token": callerOf(t, s, token.Secret),
	} {
		caller.Rights()
		if got := caller.rights.Load().release; got != old {
			t.Errorf("%s gives the rights of %s", kind, got)
		}
	}
}
