package acl

import (
	"slices"
	"strings"

	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// HasNamesake reports whether the master may record somebody else's jobs under the name of a token's owner:
// those of a local account, or of another eauth's user. The ignored eauth is one that stands for the same people.
func HasNamesake(settings *value.Map, token link.Token, ignored string) bool {
	if normalize.LocalAccount(token.Name) || token.Name == settings.Text("user") {
		return true
	}
	for account := range settings.Map("publisher_acl").Named() {
		if exprMatch(token.Name, account) {
			return true
		}
	}
	eauths := settings.Map("external_auth")
	for eauth := range eauths.Named() {
		if eauth != token.Eauth && eauth != ignored && mayAdmit(eauths.Map(eauth), token.Name) {
			return true
		}
	}
	return false
}

// mayAdmit reports whether an eauth's section may give rights to a name. A group may have anybody in it.
func mayAdmit(section *value.Map, name string) bool {
	return slices.ContainsFunc(section.Entries(), func(e value.Entry) bool {
		holder := value.KeyText(e.Key)
		return holder == "*" || strings.HasSuffix(holder, "%") || exprMatch(holder, name)
	})
}
