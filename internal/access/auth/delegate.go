package auth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/audit"
	"github.com/saltgate/saltgate/internal/salt/acl"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// groupsEauth is the extension's eauth module, which is Salt's sharedsecret with groups.
const groupsEauth = "saltgate"

// secretSettings names the master's setting that holds each delegate eauth's secret.
var secretSettings = map[string]string{"sharedsecret": "sharedsecret", groupsEauth: "saltgate_eauth_secret"}

// Delegate is the eauth through which saltgate gets a Salt token for somebody whom it has identified itself,
// so that the master still decides their writes. The zero Delegate is off.
type Delegate struct {
	Eauth string
	// Secret is read from the master's settings if empty.
	Secret string
}

func (d Delegate) secret(settings *value.Map) string {
	return cmp.Or(d.Secret, settings.Text(secretSettings[d.Eauth]))
}

func (d Delegate) check(settings *value.Map) error {
	secret := d.secret(settings)
	switch {
	case d.Eauth == "":
		return nil
	case secretSettings[d.Eauth] == "":
		return fmt.Errorf("--delegate-eauth must be sharedsecret or %s, not %q", groupsEauth, d.Eauth)
	case !settings.Map("external_auth").Has(d.Eauth):
		return fmt.Errorf("--delegate-eauth: the master's external_auth has no section %q", d.Eauth)
	case secret == normalize.Mask:
		return errors.New("--delegate-eauth: give SALTGATE_DELEGATE_SECRET, as saltgate reads no secret through salt-api")
	case secret == "" || strings.HasPrefix(secret, "sdb://"):
		return fmt.Errorf("--delegate-eauth: set the master's %s to plain text, or give SALTGATE_DELEGATE_SECRET",
			secretSettings[d.Eauth])
	}
	return nil
}

// delegated gives a person's identity under the delegate eauth, with only the groups that its section lists.
func (d Delegate) delegated(settings *value.Map, name string, groups []string) link.Token {
	entries := settings.Map("external_auth").Map(d.Eauth)
	listed := slices.DeleteFunc(slices.Clone(groups), func(group string) bool {
		return d.Eauth != groupsEauth || !entries.Has(group+"%")
	})
	return link.Token{Name: name, Eauth: d.Eauth, Groups: listed}
}

// issueToken asks the master for a Salt token for a delegated identity.
func (s *Service) issueToken(ctx context.Context, who link.Token) (link.Token, error) {
	password := s.delegate.secret(s.settings())
	if who.Eauth == groupsEauth {
		password = string(value.JSON(value.NewMap("secret", password, "groups", who.Groups)))
	}
	token, err := s.link.Login(ctx, link.Credentials{Eauth: who.Eauth, Username: who.Name, Password: password})
	if errors.Is(err, api.Unauthenticated) {
		err = api.MasterError.Errorf(
			"the master refused saltgate's secret for the eauth %q; check that it has the module and the same secret",
			who.Eauth)
	}
	token.Groups = who.Groups // salt-api does not tell them.
	return token, err
}

// LoginAs logs in somebody whom an identity provider has authenticated.
func (s *Service) LoginAs(ctx context.Context, name string, groups []string) (Login, error) {
	settings := s.settings()
	token := s.delegate.delegated(settings, name, groups)
	// The groups are stored first, so that somebody who is refused for having lost them loses their API tokens too.
	err := s.groups.record(ctx, token)
	if err == nil {
		err = checkDelegatedName(settings, token)
	}
	if err == nil {
		token, err = s.issueToken(ctx, token)
	}
	s.trail.Record(ctx, audit.Entry{Action: api.AuditLogin, User: name, Via: s.delegate.Eauth, Err: err})
	if err != nil {
		return Login{}, err
	}
	return s.open(ctx, s.newCaller(token))
}

// checkDelegatedName refuses a name that would pick up somebody else's rights, as the master uses it as a pattern,
// or somebody else's jobs, which are owned by name.
func checkDelegatedName(settings *value.Map, who link.Token) error {
	eauths := settings.Map("external_auth")
	listed := eauths.Map(who.Eauth).Has(who.Name)
	taken := who.Name == "root" || who.Name == settings.Text("user") || strings.HasPrefix(who.Name, "sudo_")
	for eauth := range eauths.Named() {
		taken = taken || eauths.Map(eauth).Has(who.Name)
	}
	switch {
	case !acl.NamesOnlyItself(settings, who):
		return api.Forbidden.Errorf("the name %.100q cannot be used, as Salt would read it as a pattern", who.Name)
	case listed:
		return nil
	case taken:
		return api.Forbidden.Errorf("the name %.100q is somebody else's in Salt, and the eauth %q does not list it",
			who.Name, who.Eauth)
	case len(acl.Entries(settings, who)) == 0:
		return api.Forbidden.Errorf("the master's external_auth gives %.100q and their groups nothing under %q",
			who.Name, who.Eauth)
	}
	return nil
}

// delegatedFor gives the identity as which an API token writes. It may do nothing that the token's owner may not.
func (s *Service) delegatedFor(owner *Caller) (link.Token, error) {
	if s.delegate.Eauth == "" {
		return link.Token{}, api.Forbidden.Errorf("an API token can write only if saltgate is started with --delegate-eauth")
	}
	settings := s.settings()
	who := s.delegate.delegated(settings, owner.Name, owner.Groups)
	own := owner.Rights().List()
	delegatedRules := acl.Entries(settings, who)
	exceedsOwner := func(rule any) bool {
		return !slices.ContainsFunc(own, func(mine any) bool { return value.Equal(rule, mine) })
	}
	if len(delegatedRules) == 0 || slices.ContainsFunc(delegatedRules, exceedsOwner) {
		return who, api.Forbidden.Errorf("for %s's API tokens to write, "+
			"the eauth %q must give that user some of the rules that %q does, and no others",
			owner.Name, who.Eauth, owner.Eauth)
	}
	return who, nil
}
