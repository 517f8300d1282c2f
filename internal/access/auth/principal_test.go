package auth_test

import (
	"testing"

	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/value"
)

func TestAStoredBareNameIsOwnedOnlyIfItCanMeanNobodyElse(t *testing.T) {
	for _, c := range []struct {
		name, settings string
		owns           bool
	}{
		{"ann", "external_auth: {pam: {ann: [], 'ops%': []}, ldap: {bob: []}}", true},
		{"ann", "external_auth: {pam: {ann: []}, ldap: {ann: []}}", false},
		{"ann", "external_auth: {pam: {ann: []}, ldap: {'ops%': []}}", false},
		{"ann", "external_auth: {pam: {ann: []}, ldap: {'*': []}}", false},
		{"ann", "external_auth: {pam: {ann: []}}\npublisher_acl: {'a.*': []}", false},
		{"ann", "external_auth: {pam: {ann: []}}\nuser: ann", false},
		{"root", "external_auth: {pam: {root: []}}", false},
		{"sudo_bob", "external_auth: {pam: {'*': []}}", false},
		{"ldap:bob", "external_auth: {pam: {'*': []}}", false},
	} {
		m, err := config.Parse(c.settings)
		if err != nil {
			t.Fatal(err)
		}
		caller := auth.NewCaller(link.Token{Name: c.name, Eauth: "pam"}, func() *value.Map { return m.Opts })
		if caller.Owns(c.name) != c.owns || !caller.Owns("pam:"+c.name) || caller.Owns("") {
			t.Errorf("under %q, %s owns %v", c.settings, c.name, caller.OwnerNames())
		}
	}
}
