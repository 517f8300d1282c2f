package protocol

import (
	"testing"

	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/internal/salt/release"
	"github.com/saltgate/saltgate/normalize/value"
)

func TestRunnerShowsTheACLItsTrueArguments(t *testing.T) {
	fields := RunnerFields(link.Call{Fun: "a.b", Arg: []any{"x"}, Kwarg: value.NewMap("k", "v")})
	const want = `{'fun': 'a.b', 'arg': ['x'], 'kwarg': {'k': 'v', 'arg': ['x'], 'kwarg': {'k': 'v'}}}`
	if value.Repr(fields) != want {
		t.Errorf("got %s", value.Repr(fields))
	}
}

func TestWheelShowsTheACLItsTrueArguments(t *testing.T) {
	earlier, web1 := release.Release{Series: 3008, Patch: 5}, value.NewMap("match", "web1")
	for _, c := range []struct {
		release release.Release
		call    link.Call
		want    string
	}{
		{
			release.Newest, link.Call{Fun: "key.accept", Kwarg: web1},
			`{'match': 'web1', 'kwarg': {'match': 'web1', 'arg': [], 'kwarg': {'match': 'web1'}}, 'fun': 'key.accept'}`,
		},
		{
			release.Newest, link.Call{Fun: "key.accept", Arg: []any{"web1"}},
			`{'arg': ['web1'], 'kwarg': {}, 'fun': 'key.accept'}`,
		},
		{
			earlier, link.Call{Fun: "key.accept", Arg: []any{"web1"}},
			`{'match': 'web1', 'kwarg': {'arg': ['web1'], 'kwarg': {}}, 'fun': 'key.accept'}`,
		},
		{
			earlier, link.Call{Fun: "key.accept", Arg: []any{"*"}, Kwarg: web1},
			`{'arg': ['*'], 'kwarg': {'match': 'web1'}, 'fun': 'key.accept'}`,
		},
		{
			earlier, link.Call{Fun: "custom.thing", Arg: []any{"x"}},
			`{'arg': ['x'], 'kwarg': {}, 'fun': 'custom.thing'}`,
		},
		{
			release.Newest, link.Call{Fun: "key.list_all", Kwarg: web1},
			`{'kwarg': {'arg': [], 'kwarg': {}}, 'fun': 'key.list_all'}`,
		},
	} {
		fields, err := WheelFields(c.call, "", c.release)
		if err != nil || value.Repr(fields) != c.want {
			t.Errorf("on %s got %s, %v, want %s", c.release, value.Repr(fields), err, c.want)
		}
	}
}

func TestWheelKeepsKeywordsOutOfTheRequest(t *testing.T) {
	for _, name := range []any{
		"cmd", "key", "user", "token", "eauth", "fun", "client", "__user__", "__jid__", "__tag__", int64(1),
	} {
		fields, err := WheelFields(link.Call{Fun: "config.apply", Kwarg: value.NewMap(name, "x")}, "ann", release.Newest)
		if err != nil || fields.Get(name) == "x" || fields.Map("kwarg").Get(name) != "x" || !fields.Has("arg") {
			t.Errorf("%v gave %s, %v", name, value.Repr(fields), err)
		}
	}
}
