package acl_test

import (
	"testing"

	"github.com/saltgate/saltgate/internal/platform/testkit"
	"github.com/saltgate/saltgate/internal/salt/acl"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/saltyaml"
	"github.com/saltgate/saltgate/normalize/value"
)

func TestAPasswordIsSentOnlyWhereNothingLessWillDo(t *testing.T) {
	const (
		ldapRule  = `external_auth: {ldap: {ops%: [{"ldap(OU=web)": [test.ping]}]}}`
		groupRule = `external_auth: {own: {ops%: [test.ping]}}`
	)
	for _, c := range []struct {
		name, settings string
		token          link.Token
		proxy          bool
		want           acl.Proof
	}{
		{name: "the usual case", settings: `external_auth: {pam: {ann: [.*]}}`, token: link.Token{Eauth: "pam"}},
		{name: "a user without rights", settings: `external_auth: {pam: {}}`, token: link.Token{Eauth: "pam"}},
		{name: "plain ldap", settings: `external_auth: {ldap: {ann: [.*]}}`, token: link.Token{Eauth: "ldap"}},
		{name: "a kept ACL", settings: `{}`, token: link.Token{HasAuthList: true, AuthList: []any{".*"}}},
		{name: "none kept", settings: `{}`, token: link.Token{HasAuthList: true}, want: acl.ByPassword},
		{name: "an ACL module", settings: `eauth_acl_module: own`, token: link.Token{Eauth: "pam"}, want: acl.ByPassword},
		{name: "a directory's minions", settings: ldapRule, token: link.Token{Eauth: "ldap"}, want: acl.ByTokenAndName},
		{
			name: "django's model", settings: `external_auth: {django: {^model: m}}`,
			token: link.Token{Eauth: "django"},
		},
		{name: "a custom eauth's group", settings: groupRule, token: link.Token{Eauth: "own", Groups: []string{"ops"}}},
		{name: "groups that salt-api hides", settings: groupRule, token: link.Token{Eauth: "own"}, proxy: true},
		{name: "a custom eauth's own ACL", settings: groupRule, token: link.Token{Eauth: "own"}, want: acl.ByPassword},
	} {
		settings, err := saltyaml.Parse([]byte(c.settings))
		testkit.Check(t, err)
		c.token.Name = "ann"
		if got := acl.ProofFor(value.AsMap(settings), c.token, !c.proxy); got != c.want {
			t.Errorf("%s: got %d, want %d", c.name, got, c.want)
		}
	}
}
