package sim

import (
	"cmp"
	"crypto/subtle"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/saltgate/saltgate/internal/salt/acl"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/value"
)

// caller is who sent a request. The holder of the root key has no rights to check.
type caller struct {
	name   string
	rights *acl.Rights
}

// checkPassword gives the owner of a login, as the fields that its token would have, or nil.
// It models the eauths file and sharedsecret, and saltgate's own, which adds groups to the latter.
func (m *Master) checkPassword(load *value.Map) *value.Map {
	eauth, password, secret := load.Text("eauth"), load.Text("password"), ""
	owner := value.NewMap("name", load.Text("username"), "eauth", eauth)
	switch eauth {
	case "file":
		secret = m.passwordOnFile(load.Text("username"))
	case "sharedsecret":
		secret = m.opts().Text("sharedsecret")
	case "saltgate":
		parsed, _ := value.ParseJSON([]byte(password))
		fields, _ := parsed.(*value.Map)
		password, secret = fields.Text("secret"), m.opts().Text("saltgate_eauth_secret")
		if len(fields.List("groups")) > 0 {
			owner.Set("groups", fields.Get("groups"))
		}
	}
	if secret == "" || !sameSecret(password, secret) || !m.opts().Map("external_auth").Has(eauth) {
		return nil
	}
	return owner
}

// passwordOnFile reads the file eauth's lines of name:password.
func (m *Master) passwordOnFile(user string) string {
	users, _ := os.ReadFile(m.opts().Map("external_auth").Map("file").Text("^filename"))
	for line := range strings.Lines(string(users)) {
		if name, password, _ := strings.Cut(strings.TrimSpace(line), ":"); name == user {
			return password
		}
	}
	return ""
}

func sameSecret(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

// makeToken answers mk_token: the token, or "" for a failed login.
func (m *Master) makeToken(load *value.Map) any {
	owner := m.checkPassword(load)
	if owner == nil {
		return ""
	}
	lifetime := m.conf.Load().TokenExpire
	if asked, ok := value.Number(load.Get("token_expire")); ok && m.opts().Get("token_expire_user_override") == true {
		lifetime = seconds(asked)
	}
	return m.issueToken(owner, m.now(new(clock)), lifetime)
}

func (m *Master) issueToken(owner *value.Map, start time.Time, lifetime time.Duration) *value.Map {
	token := merged(value.NewMap("start", epoch(start), "expire", epoch(start.Add(lifetime))), owner,
		value.NewMap("token", randomHex(32)))
	if value.Truthy(m.opts().Get("keep_acl_in_token")) {
		token.Set("auth_list", nil) // Only an eauth module's own ACL goes here, and none of these has one.
	}
	stored := value.NewMap("data", token, "_expires", start.Add(lifetime).Unix())
	new(clock).writeOrLog(m.tokenFile(token.Text("token")), value.Pack(stored))
	return token
}

func (m *Master) tokenFile(token string) string { return m.path("token_dir", token+".p") }

// token reads a token from its file. It is nil if unknown or expired.
func (m *Master) token(text string) *value.Map {
	if !isName(text) {
		return nil
	}
	token := readMap(m.tokenFile(text)).Map("data")
	if expire, _ := value.Number(token.Get("expire")); expire < epoch(m.now(new(clock))) {
		return nil
	}
	return token
}

// identify finds who is behind a load, by the token or password in credentials, or else the root key.
// kind is Salt's word for the way that was tried.
func (m *Master) identify(load, credentials *value.Map) (who *caller, kind string) {
	switch {
	case credentials.Has("token"):
		return m.callerOf(m.token(credentials.Text("token"))), "token"
	case credentials.Has("eauth"):
		return m.callerOf(m.checkPassword(credentials)), "eauth"
	case sameSecret(load.Text("key"), m.rootKey):
		who = &caller{name: cmp.Or(load.Text("user"), m.conf.Load().User)}
	}
	return who, "user"
}

func (m *Master) callerOf(token *value.Map) *caller {
	if token == nil {
		return nil
	}
	return &caller{token.Text("name"), acl.For(m.opts(), m.conf.Load().Release, link.Token{
		Name: token.Text("name"), Eauth: token.Text("eauth"),
		Groups: value.Strings(token.Get("groups")), HasAuthList: token.Has("auth_list"),
	})}
}

// admit checks a runner or wheel request. A bad login and a denial get the same refusal.
// Limits on arguments see the request's own arg and kwarg, whatever the function then gets.
func (m *Master) admit(load *value.Map, allows func(*acl.Rights, link.Call) bool) (user string, refused any) {
	who, kind := m.identify(load, load)
	name := strings.ToUpper(kind[:1]) + kind[1:] + "AuthenticationError"
	if who == nil {
		return "", refusal(name, fmt.Sprintf("Authentication failure of type %q occurred.", kind))
	}
	if !load.Has("fun") {
		return "", missingField
	}
	if who.rights != nil && strings.Count(load.Text("fun"), ".") != 1 {
		return "", refusal(invalidKeywords, "A command invocation error occurred: Check syntax.")
	}
	call := link.Call{Fun: load.Text("fun"), Arg: load.List("arg"), Kwarg: load.Map("kwarg")}
	if who.rights != nil && !allows(who.rights, call) {
		return "", refusal(name, fmt.Sprintf("Authentication failure of type %q occurred for user %s.", kind, who.name))
	}
	return who.name, nil
}
