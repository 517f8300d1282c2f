package auth

import (
	"strings"

	"github.com/saltgate/saltgate/internal/salt/acl"
)

// ssoPrefix stands in the place of the delegate eauth, so that a person stays the same if the site changes that.
const ssoPrefix = "sso"

// Principal names the caller apart from namesakes: EAUTH:NAME, or sso:NAME. An API token has its owner's.
func (c *Caller) Principal() string {
	if c.delegateEauth != "" && c.Eauth == c.delegateEauth {
		return ssoPrefix + ":" + c.Name
	}
	return c.Eauth + ":" + c.Name
}

// Owns reports whether the stored owner of a job or a rollout is the caller.
func (c *Caller) Owns(owner string) bool {
	return owner == c.Principal() || owner == c.Name && c.hasNameAlone()
}

// OwnerNames gives the values for which Owns is true, with the principal first.
func (c *Caller) OwnerNames() []string {
	if c.hasNameAlone() {
		return []string{c.Principal(), c.Name}
	}
	return []string{c.Principal()}
}

// hasNameAlone reports whether the caller's bare name can mean nobody else.
// Records that were stored before saltgate knew principals have only that.
func (c *Caller) hasNameAlone() bool {
	looksLikePrincipal := strings.Contains(c.Name, ":")
	return c.Name != "" && !looksLikePrincipal && !acl.HasNamesake(c.settings(), c.Token, c.delegateEauth)
}
