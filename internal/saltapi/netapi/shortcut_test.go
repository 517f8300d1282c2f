package netapi

import (
	"context"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/value"
)

func TestBind(t *testing.T) {
	for _, c := range []struct {
		call Call
		want string
	}{
		{
			Call{Kind: api.KindRunner, Arg: []any{"base"}, Kwarg: value.NewMap("prefix", "a", "other", 1)},
			`{'saltenv': 'base', 'prefix': 'a'}`,
		},
		{Call{Kind: api.KindLocal, Arg: []any{"prefix=1", "2"}}, `{'saltenv': '2', 'prefix': 1}`},
		{Call{Kind: api.KindWheel, Kwarg: value.NewMap("other", 1)}, ""},
		{Call{Kind: api.KindRunner, Arg: []any{"base"}, Kwarg: value.NewMap("saltenv", "dev")}, ""},
		{Call{Kind: api.KindRunner, Arg: []any{1, 2, 3}}, ""},
	} {
		if got, ok := c.call.Bind("saltenv", "prefix"); ok != (c.want != "") || ok && value.Repr(got) != c.want {
			t.Errorf("%+v gave %s, %t; want %q", c.call, value.Repr(got), ok, c.want)
		}
	}
}

func TestShortcutsDeclineAndReshape(t *testing.T) {
	decline := func(ctx context.Context, call *Call, next Next) (any, error) { return next(ctx, call) }
	reshape := func(ctx context.Context, call *Call, next Next) (any, error) {
		detail, _ := call.Keyword("detail")
		result, err := next(ctx, call.Without("detail"))
		return []any{detail, result}, err
	}
	call := &Call{Kind: api.KindLocal, Arg: []any{"base", "detail=True"}, Kwarg: value.NewMap("prefix", "a")}
	got, err := through(t.Context(), []Shortcut{decline, reshape}, call, func(_ context.Context, call *Call) (any, error) {
		return []any{call.Arg, call.Kwarg}, nil
	})
	if want := `[True, [['base'], {'prefix': 'a'}]]`; err != nil || value.Repr(got) != want || len(call.Arg) != 2 {
		t.Errorf("got %s, %v; want %s", value.Repr(got), err, want)
	}
}
