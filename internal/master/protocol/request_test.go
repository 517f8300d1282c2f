package protocol

import (
	"testing"

	"github.com/saltgate/saltgate/internal/master"
	"github.com/saltgate/saltgate/normalize/value"
)

func TestWheelShowsTheACLItsTrueArguments(t *testing.T) {
	fields, err := WheelFields(master.Call{Fun: "key.accept", Kwarg: value.NewMap("match", "web1")}, "ann")
	const want = `{'match': 'web1', 'kwarg': {'arg': [], 'kwarg': {'match': 'web1'}}, 'fun': 'key.accept', '__user__': 'ann'}`
	if err != nil || value.Repr(fields) != want {
		t.Errorf("got %s, %v", value.Repr(fields), err)
	}
}

func TestWheelKeepsKeywordsOutOfTheRequest(t *testing.T) {
	for _, name := range []any{"cmd", "key", "user", "token", "eauth", "fun", "client", "__user__", "__jid__", "__tag__", int64(1)} {
		fields, err := WheelFields(master.Call{Fun: "config.apply", Kwarg: value.NewMap(name, "x")}, "ann")
		if err != nil || fields.Get(name) == "x" || fields.Map("kwarg").Get(name) != "x" || !fields.Has("arg") {
			t.Errorf("%v gave %s, %v", name, value.Repr(fields), err)
		}
	}
}

func TestLoginTakesOnlyItsOwnFields(t *testing.T) {
	extra := value.NewMap("cmd", "publish", "username", "root", "token_expire", int64(60))
	got := value.Repr(LoginFields(master.Credentials{Eauth: "pam", Username: "ann", Password: "p", Extra: extra}))
	if got != `{'eauth': 'pam', 'username': 'ann', 'password': 'p', 'token_expire': 60}` {
		t.Errorf("got %s", got)
	}
}
