package jobs

import (
	"errors"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

func TestACallerCannotHideAResult(t *testing.T) {
	mark := value.NewMap(normalize.PrivateMark, true)
	for name, r := range map[string]Request{
		"a keyword":          {Fun: "cmd.run", Kwarg: mark},
		"a positional map":   {Fun: "cmd.run", Arg: []any{"id", mark}},
		"text":               {Fun: "cmd.run", Arg: []any{"id", "saltgate_private=1"}},
		"YAML":               {Kind: api.KindRunner, Fun: "test.arg", Arg: []any{`{"saltgate\x5fprivate": 1}`}},
		"one of several":     {Fun: []any{"test.ping", "cmd.run"}, Arg: []any{[]any{}, []any{"id", mark}}, Lenient: true},
		"a wheel's keywords": {Kind: api.KindWheel, Fun: "key.finger", Kwarg: value.NewMap("kwarg", mark)},
	} {
		if err := r.CheckCall(); !errors.Is(err, api.InvalidRequest) {
			t.Errorf("as %s: %v", name, err)
		}
	}
	innocent := Request{Fun: "cmd.run", Arg: []any{"grep saltgate_private= /var/log/salt/minion"}}
	if err := innocent.CheckCall(); err != nil {
		t.Fatal(err)
	}
}
