package protocol

import (
	"testing"

	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/value"
)

func TestLoginTakesOnlyItsOwnFields(t *testing.T) {
	extra := value.NewMap("cmd", "publish", "username", "root", "token_expire", int64(60))
	got := value.Repr(LoginFields(link.Credentials{Eauth: "pam", Username: "ann", Password: "p", Extra: extra}))
	if got != `{'eauth': 'pam', 'username': 'ann', 'password': 'p', 'token_expire': 60}` {
		t.Errorf("got %s", got)
	}
}
