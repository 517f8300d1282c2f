package auth

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/internal/platform/store/storetest"
	"github.com/saltgate/saltgate/internal/platform/testkit"
)

const day = 24 * time.Hour

// ageGroups moves every confirmation of groups into the past.
func ageGroups(t *testing.T, s *Service, age time.Duration) {
	_, err := s.db.Exec(t.Context(), `UPDATE owner_groups SET confirmed_at = $1`, time.Now().Add(-age).Unix())
	testkit.Check(t, err)
	s.groups.sweep()
}

func tokenOf(t *testing.T, s *Service, login Login, request api.TokenRequest) api.NewToken {
	t.Helper()
	token, err := s.CreateToken(t.Context(), login.Caller, request)
	testkit.Check(t, err)
	return token
}

func wantExpiry(t *testing.T, got *time.Time, in time.Duration) {
	t.Helper()
	if got == nil || (time.Until(*got)-in).Abs() > time.Minute {
		t.Errorf("the groups expire at %v, want in %v", got, in)
	}
}

func TestGroupsLapseUnlessALoginConfirmsThem(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		master := &directory{groups: []string{"ops"}}
		s := newService(t, db, master, alone)
		login := logIn(t, s)
		token := tokenOf(t, s, login, api.TokenRequest{Name: "ci", Write: true})
		wantExpiry(t, token.GroupsExpireAt, 30*day)

		ageGroups(t, s, 29*day)
		before := callerOf(t, s, token.Secret)
		if !before.Rights().ReadsAllJobs() || before.Lapse() != nil {
			t.Error("the groups lapsed early")
		}
		wantExpiry(t, s.Describe(before).GroupsExpireAt, day)
		wantExpiry(t, tokenOf(t, s, login, api.TokenRequest{Name: "by an old login"}).GroupsExpireAt, day)
		stream, cancel := s.WhileValid(t.Context(), before)
		defer cancel()

		ageGroups(t, s, 30*day)
		logIn(t, newService(t, db, master, func(o *Options) { o.Proxy = true })) // salt-api confirms nothing.
		after := callerOf(t, s, token.Secret)
		s.recheckStreams(t.Context())
		if after.Rights().ReadsAllJobs() || len(after.Rights().List()) != 1 || after.Lapse() == nil || stream.Err() == nil {
			t.Errorf("after the lapse the rules are %v, and the stream has %v", after.Rights().List(), stream.Err())
		}
		if after.Value == before.Value || !slices.Contains(master.revoked, before.Value) {
			t.Error("the token still writes with the Salt token that has the group")
		}

		logIn(t, newService(t, db, master, alone)) // On another replica.
		if again := callerOf(t, s, token.Secret); !again.Rights().ReadsAllJobs() || again.Lapse() != nil {
			t.Error("a login did not bring the groups back")
		}
		list, err := s.Tokens(t.Context(), login.Caller, "", 1)
		testkit.Check(t, err)
		wantExpiry(t, list.Items[0].GroupsExpireAt, 30*day)
	})
}

func TestATokenWhoseOnlyRightsHaveLapsedIsToldWhy(t *testing.T) {
	s := newService(t, storetest.Chosen(t), &directory{}, alone)
	login, err := s.LoginAs(t.Context(), "bob", []string{"ops"})
	testkit.Check(t, err)
	token := tokenOf(t, s, login, api.TokenRequest{Name: "wall"})
	ageGroups(t, s, 31*day)
	_, err = s.Authenticate(t.Context(), token.Secret)
	if !errors.Is(err, api.Unauthenticated) || !strings.Contains(err.Error(), "when bob logs in") {
		t.Errorf("got %v", err)
	}
}

func TestGroupsThatGiveNoRightHaveNoExpiry(t *testing.T) {
	s := newService(t, storetest.Chosen(t), &directory{groups: []string{"staff"}}, alone)
	token := tokenOf(t, s, logIn(t, s), api.TokenRequest{Name: "wall"})
	ageGroups(t, s, 31*day)
	if token.GroupsExpireAt != nil || callerOf(t, s, token.Secret).Lapse() != nil {
		t.Errorf("got %+v", token.Token)
	}
}

func TestGroupsFromBeforeTheUpgradeAreDatedByWhatIsStored(t *testing.T) {
	const undate = `UPDATE owner_groups SET confirmed_at = NULL;`
	for name, c := range map[string]struct {
		statements string
		left       time.Duration
	}{
		"the last login":            {undate + `UPDATE audit SET recorded_at = recorded_at - 864000000000`, 20 * day},
		"a login by another eauth":  {undate + `UPDATE audit SET via = 'ldap'`, -10 * day},
		"a refused login":           {undate + `UPDATE audit SET outcome = 'refused'`, -10 * day},
		"groups in the token alone": {`DELETE FROM owner_groups`, -10 * day},
	} {
		t.Run(name, func(t *testing.T) {
			storetest.Each(t, func(t *testing.T, db *store.DB) {
				master := &directory{groups: []string{"ops"}}
				old := newService(t, db, master, alone)
				token := tokenOf(t, old, logIn(t, old), api.TokenRequest{Name: "ci"})
				for statement := range strings.SplitSeq(c.statements, ";") {
					_, err := db.Exec(t.Context(), statement)
					testkit.Check(t, err)
				}
				_, err := db.Exec(t.Context(), `UPDATE api_tokens SET created_at = $1`, time.Now().Add(-40*day).Unix())
				testkit.Check(t, err)

				s := newService(t, db, master, alone)
				caller := callerOf(t, s, token.Secret)
				wantExpiry(t, s.Describe(caller).GroupsExpireAt, c.left)
				if caller.Rights().ReadsAllJobs() != (c.left > 0) {
					t.Errorf("the rules are %v", caller.Rights().List())
				}
			})
		})
	}
}
