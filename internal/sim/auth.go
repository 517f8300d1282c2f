package sim

import (
	"cmp"
	"crypto/subtle"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/saltgate/saltgate/internal/acl"
	"github.com/saltgate/saltgate/internal/master"
	"github.com/saltgate/saltgate/normalize/value"
)

// caller is who sent a request. The holder of the root key has no rights to check.
type caller struct {
	name   string
	rights *acl.Rights
}

// knowsPassword is the file eauth, over lines of name:password. No other eauth is modelled.
func (m *Master) knowsPassword(load *value.Map) bool {
	users, err := os.ReadFile(m.opts().Map("external_auth").Map("file").Text("^filename"))
	if err != nil || load.Text("eauth") != "file" {
		return false
	}
	for line := range strings.Lines(string(users)) {
		name, password, _ := strings.Cut(strings.TrimSpace(line), ":")
		if name == load.Text("username") && password != "" {
			return sameSecret(password, load.Text("password"))
		}
	}
	return false
}

func sameSecret(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

// makeToken answers mk_token: the token, or "" for a failed login.
func (m *Master) makeToken(load *value.Map) any {
	if !m.knowsPassword(load) {
		return ""
	}
	lifetime := m.conf.Load().TokenExpire
	if asked, ok := value.Number(load.Get("token_expire")); ok && m.opts().Get("token_expire_user_override") == true {
		lifetime = seconds(asked)
	}
	return m.issueToken(load.Text("username"), time.Now(), lifetime)
}

func (m *Master) issueToken(name string, start time.Time, lifetime time.Duration) *value.Map {
	token := value.NewMap("start", epoch(start), "expire", epoch(start.Add(lifetime)), "name", name, "eauth", "file", "token", randomHex(32))
	if value.Truthy(m.opts().Get("keep_acl_in_token")) {
		token.Set("auth_list", nil) // Only an eauth module's own ACL goes here, and the file eauth has none.
	}
	keep(m.path("token_dir", token.Text("token")), value.Pack(token))
	return token
}

// token reads a token from its file. It is nil if unknown or expired.
func (m *Master) token(text string) *value.Map {
	if !isName(text) {
		return nil
	}
	token := readMap(m.path("token_dir", text))
	if expire, _ := value.Number(token.Get("expire")); expire < epoch(time.Now()) {
		return nil
	}
	return token
}

// identify finds who is behind a load, by the token or password in credentials, or else the root key.
// kind is Salt's word for the way that was tried.
func (m *Master) identify(load, credentials *value.Map) (who *caller, kind string) {
	login := func(token master.Token) *caller { return &caller{token.Name, acl.For(m.opts(), token)} }
	switch {
	case credentials.Has("token"):
		if token := m.token(credentials.Text("token")); token != nil {
			who = login(master.Token{Name: token.Text("name"), Eauth: token.Text("eauth"), HasAuthList: token.Has("auth_list")})
		}
		return who, "token"
	case credentials.Has("eauth"):
		if m.knowsPassword(credentials) {
			who = login(master.Token{Name: credentials.Text("username"), Eauth: "file"})
		}
		return who, "eauth"
	case sameSecret(load.Text("key"), m.rootKey):
		who = &caller{name: cmp.Or(load.Text("user"), m.conf.Load().User)}
	}
	return who, "user"
}

// admit checks a runner or wheel request. A bad login and a denial get the same refusal.
func (m *Master) admit(load *value.Map, allows func(*acl.Rights, master.Call) bool) (user string, refused any) {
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
	inner := load.Map("kwarg")
	if who.rights != nil && !allows(who.rights, master.Call{Fun: load.Text("fun"), Arg: inner.List("arg"), Kwarg: inner.Map("kwarg")}) {
		return "", refusal(name, fmt.Sprintf("Authentication failure of type %q occurred for user %s.", kind, who.name))
	}
	return who.name, nil
}
