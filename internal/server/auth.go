package server

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/saltgate/saltgate/handlers"
	v1 "github.com/saltgate/saltgate/handlers/v1"
	"github.com/saltgate/saltgate/internal/access/audit"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/access/sso"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/internal/salt/release"
)

// AccessSettings say how people are identified, and how long the audit trail is kept.
type AccessSettings struct {
	TrustedProxies []string       `placeholder:"CIDR" help:"The proxies whose X-Forwarded-For and X-Forwarded-Proto are believed. Default: none."`
	CORSOrigins    []string       `name:"cors-origins" placeholder:"ORIGIN" help:"The sites whose pages may call /api/v1 with a bearer token, such as https://grafana.example.com. Default: none."`
	AuditRetention *time.Duration `placeholder:"9600h" help:"How long audit records are kept. It is stored, and stays in force until you give another. Default: 400 days."`

	DelegateEauth  string `placeholder:"NAME" help:"The eauth for single sign-on and for API tokens that write: sharedsecret, or the extension's saltgate, which has groups. No login route then offers it. Default: none."`
	DelegateSecret string `placeholder:"TEXT" help:"That eauth's secret. Default: the one in the master's configuration, except with --upstream."`

	PublicURL        string   `placeholder:"URL" help:"saltgate's address as browsers see it. Single sign-on needs it."`
	OIDCIssuer       string   `name:"oidc-issuer" placeholder:"URL" help:"The OpenID Connect provider. It turns single sign-on on."`
	OIDCClientID     string   `name:"oidc-client-id" placeholder:"ID" help:"saltgate's id at the provider."`
	OIDCClientSecret string   `name:"oidc-client-secret" placeholder:"TEXT" help:"Its secret there, unless it is a public client."`
	OIDCScopes       []string `name:"oidc-scopes" default:"email,profile" placeholder:"SCOPE" help:"The scopes to ask for beside openid. Default: email,profile."`
	OIDCUserClaim    string   `name:"oidc-user-claim" default:"email" placeholder:"NAME" help:"The claim that is the Salt user's name. Users must not be able to choose its value. Default: email, if verified."`
	OIDCGroupsClaim  string   `name:"oidc-groups-claim" default:"groups" placeholder:"NAME" help:"The claim that lists the groups. Default: groups."`
}

// openAudit comes before every service that writes, as it puts itself between them and the master.
func (g *Gateway) openAudit(ctx context.Context) (err error) {
	g.trail, err = audit.Open(ctx, g.db, g.log)
	if err != nil {
		return err
	}
	if err := g.openClock(ctx); err != nil {
		return err
	}
	policy, err := g.openAuditRetention(ctx)
	if err != nil {
		return err
	}
	g.adopter, _ = g.link.(link.Adopter)
	g.link = g.trail.Watch(g.link)
	g.tasks = append(g.tasks, func(ctx context.Context) { g.trail.Run(ctx, policy, g.clock.Now) })
	g.resources = append(g.resources, v1.Audit{Trail: g.trail})
	return nil
}

func (g *Gateway) openAuth(ctx context.Context) (err error) {
	g.auth, err = auth.New(ctx, auth.Options{
		DB: g.db, Link: g.link, Secret: g.secret, Settings: g.masterSettings, Trail: g.trail, Log: g.log,
		Release: func() release.Release { return g.config.Current().Release },
		Proxy:   g.config.Current().Remote, Adopter: g.adopter, Cluster: g.cluster,
		Delegate: auth.Delegate{Eauth: g.settings.DelegateEauth, Secret: g.settings.DelegateSecret},
	})
	if err != nil {
		return err
	}
	g.tasks = append(g.tasks, func(ctx context.Context) { g.auth.Run(ctx, g.clock.Now) })
	logins := v1.Logins{Service: g.auth, SSO: g.settings.OIDCIssuer != ""}
	g.resources = append(g.resources, logins, v1.Tokens{Service: g.auth})
	return nil
}

func (g *Gateway) openSSO(context.Context) (err error) {
	s := g.settings.AccessSettings
	switch {
	case s.OIDCIssuer == "":
		return nil
	case s.OIDCClientID == "" || s.DelegateEauth == "":
		return errors.New("--oidc-issuer needs --oidc-client-id and --delegate-eauth")
	}
	if err := checkSecureURL("--oidc-issuer", s.OIDCIssuer); err != nil {
		return err
	}
	if err := checkSecureURL("--public-url", s.PublicURL); err != nil {
		return err
	}
	g.sso, err = sso.New(sso.Options{
		Issuer: s.OIDCIssuer, ClientID: s.OIDCClientID, ClientSecret: s.OIDCClientSecret, Scopes: s.OIDCScopes,
		RedirectURL: strings.TrimRight(s.PublicURL, "/") + handlers.SSOCallback,
		UserClaim:   s.OIDCUserClaim, GroupsClaim: s.OIDCGroupsClaim,
		Auth: g.auth, Spent: g.cluster.Timers("sso"), Secret: g.secret, Log: g.log,
	})
	return err
}

func checkSecureURL(setting, text string) error {
	if parsed, err := url.Parse(text); err == nil && parsed.Host != "" {
		ip, _ := netip.ParseAddr(parsed.Hostname())
		if parsed.Scheme == "https" || (parsed.Scheme == "http" && (ip.IsLoopback() || parsed.Hostname() == "localhost")) {
			return nil
		}
	}
	return fmt.Errorf("single sign-on needs %s as an https URL, or an http one on loopback, not %q", setting, text)
}
