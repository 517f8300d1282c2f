// Package protocol holds what both links must do alike: which fields of a caller reach the master,
// how its answers are read, and how logins are paced. It depends on link and release.
package protocol

import (
	"strings"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/value"
)

// ErrBadToken is the refusal of a token that is absent, malformed, expired or revoked.
var ErrBadToken = api.Unauthenticated.Errorf("the master does not know this login: it has expired or was revoked")

// CheckTokenForm refuses text that cannot be a token.
// That also keeps it from being a path, as the master stores each as a file.
func CheckTokenForm(token string) error {
	if token == "" || strings.Trim(token, "0123456789abcdefABCDEF") != "" {
		return ErrBadToken
	}
	return nil
}

// LoginFields are the fields of a login. Salt reads no other extra field than token_expire.
func LoginFields(c link.Credentials) *value.Map {
	fields := value.NewMap("eauth", c.Eauth, "username", c.Username, "password", c.Password)
	if _, ok := value.Number(c.Extra.Get("token_expire")); ok {
		fields.Set("token_expire", c.Extra.Get("token_expire"))
	}
	return fields
}

// AddLogin adds an identity's Login, if it has one, to the fields of a request.
func AddLogin(fields *value.Map, as link.Identity) {
	if as.Login == nil {
		return
	}
	fields.Set("eauth", as.Login.Eauth)
	fields.Set("username", as.Login.Username)
	if as.ByPassword() {
		fields.Set("password", as.Login.Password)
		fields.Delete("__user__") // The master hands all fields to the eauth's module, which may refuse an unknown one.
	}
}

var publishOptions = []string{
	"delimiter", "metadata", "ret_config", "ret_kwargs", "module_executors", "executor_opts", "nocache", "start_event",
}

// PublishFields gives the fields of a publication, and apart from them its allowed options.
func PublishFields(p link.Publication) (fields, options *value.Map) {
	fields = value.NewMap("tgt", p.Tgt, "tgt_type", p.TgtType, "fun", p.Fun, "arg", p.Arg, "ret", p.Ret)
	// With a jid, even an empty one, a refusal puts the whole request on the bus, token included.
	if p.JID != "" {
		fields.Set("jid", p.JID)
	}
	options = &value.Map{}
	for _, name := range publishOptions {
		if v, ok := p.Options.Lookup(name); ok {
			options.Set(name, v)
		}
	}
	return fields, options
}

// WheelPatience is how many times the usual timeout a wheel call may take, since its reply is its result.
const WheelPatience = 4

// CheckTag refuses a tag that the bus cannot carry, since an empty line ends it.
func CheckTag(tag string) error {
	if tag == "" || strings.Contains(tag, "\n") {
		return api.InvalidRequest.Errorf("an event's tag must be one line, and not empty")
	}
	return nil
}
