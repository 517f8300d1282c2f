package netapi

import (
	"context"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/jobs"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// wheel serves wheel and wheel_async. The master has only one way to run them, to the end, so the
// jid of wheel_async is that of a finished job. Package localcache finds it by that jid.
func (c *Client) wheel(ctx context.Context, caller *auth.Caller, low *value.Map) (any, error) {
	fun, err := masterFunction(low)
	if err != nil {
		return nil, err
	}
	client := low.Text("client")
	var sent *value.Map
	send := func(ctx context.Context, call *Call) (_ any, err error) {
		sent, err = c.runWheel(ctx, client, call)
		return normalize.CutTraceback(sent.Get("return")), err
	}
	call := &Call{Caller: caller, Kind: api.KindWheel, Fun: fun, Arg: arguments(low), Kwarg: wheelKeywords(low)}
	result, err := through(ctx, c.o.Shortcuts, call, send)
	// Shortcuts see wheel_async too, to learn of its writes. But its caller waits for an event, which only the master gives.
	if err == nil && sent == nil && client == "wheel_async" {
		result, err = send(ctx, call)
	}
	if err != nil {
		return nil, err
	}
	data := envelope(call, sent, result)
	if client == "wheel_async" {
		return data.Only("tag", "jid"), nil
	}
	return value.NewMap("tag", data.Get("tag"), "data", data), nil
}

// wheelKeywords reads kwarg and the lowstate's own fields. With both arg and kwarg, Salt looks at no other field.
func wheelKeywords(low *value.Map) *value.Map {
	if low.Has("arg") && low.Has("kwarg") {
		return low.Map("kwarg")
	}
	fields := without(low, "client", "fun", "arg", "kwarg", "token", "eauth", "username", "password",
		"cmd", "full_return", "print_event", "__jid__", "__tag__", "__user__")
	// A client repeats its arguments under kwarg.arg and kwarg.kwarg for an ACL that limits them.
	// The link puts the true ones there.
	return merge(without(low.Map("kwarg"), "arg", "kwarg"), fields)
}

func (c *Client) runWheel(ctx context.Context, client string, call *Call) (*value.Map, error) {
	run, err := c.o.Jobs.Start(ctx, call.Caller, jobs.Request{
		Kind: api.KindWheel, Client: client, Fun: call.Fun, Arg: call.Arg, Kwarg: call.Kwarg, Stream: true,
	})
	if err != nil {
		return nil, inSaltsWords(err, api.KindWheel, call.Caller)
	}
	defer run.Close()
	end, err := run.Next(ctx)
	return end.Data, err
}
