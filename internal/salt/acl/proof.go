package acl

import (
	"slices"
	"strings"

	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/value"
)

// SaltEauths are the eauth modules that come with Salt.
var SaltEauths = []string{
	"auto", "django", "file", "keystone", "ldap", "mysql", "pam", "pki", "rest", "sharedsecret", "yubico",
}

// ModuleMayGiveACL reports whether a module may give the ACL of an eauth's users, in the place of external_auth.
func ModuleMayGiveACL(settings *value.Map, eauth string) bool {
	return settings.Text("eauth_acl_module") != "" || eauth == "rest" || usesDjangoModel(settings, eauth) ||
		!slices.Contains(SaltEauths, eauth)
}

func usesDjangoModel(settings *value.Map, eauth string) bool {
	return eauth == "django" && settings.Map("external_auth").Map(eauth).Has("^model")
}

// UsesLDAPTargets reports whether an eauth has rules such as ldap(OU=web,DC=example), whose minions a directory lists.
func UsesLDAPTargets(settings *value.Map, eauth string) bool {
	if eauth != "ldap" {
		return false
	}
	for _, rules := range settings.Map("external_auth").Map(eauth).All() {
		for _, rule := range asList(rules) {
			for target := range value.AsMap(rule).Named() {
				if strings.HasPrefix(target, "ldap(") {
					return true
				}
			}
		}
	}
	return false
}

// Proof is what a request must carry for the master to find all of its sender's rights.
type Proof int

// The master asks an eauth's module for rights only if the request names the eauth, which a token alone does not.
// It also stores all that a job was sent with in its job cache, so a password goes only where nothing less will do.
const (
	ByToken        Proof = iota // The token is enough.
	ByTokenAndName              // The eauth and the user's name go beside the token.
	ByPassword                  // The password goes in the token's place.
)

// ProofFor gives what makes a token's owner get the rights that a call with their password would.
// It follows LoadAuth.get_auth_list. groupsKnown is false for a token from salt-api, which does not tell them.
func ProofFor(settings *value.Map, token link.Token, groupsKnown bool) Proof {
	switch {
	case token.HasAuthList && token.AuthList != nil:
		return ByToken
	case token.HasAuthList:
		// Under keep_acl_in_token only a module's ACL is kept. A token without one may do nothing.
		return ByPassword
	case settings.Text("eauth_acl_module") != "":
		return ByPassword // The module may want any of the login's fields.
	case token.Eauth == "django":
		return ByToken // Salt's module fails on a request that has more than the user's name.
	case UsesLDAPTargets(settings, token.Eauth):
		return ByTokenAndName
	case ModuleMayGiveACL(settings, token.Eauth) && surelyUnlisted(settings, token, groupsKnown):
		return ByPassword
	default:
		return ByToken
	}
}

// surelyUnlisted reports whether external_auth gives a token's owner nothing.
func surelyUnlisted(settings *value.Map, token link.Token, groupsKnown bool) bool {
	for holder := range settings.Map("external_auth").Map(token.Eauth).Named() {
		if !groupsKnown && strings.HasSuffix(holder, "%") {
			return false
		}
	}
	return len(Entries(settings, token)) == 0
}
