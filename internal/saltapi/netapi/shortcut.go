package netapi

import (
	"context"
	"slices"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/saltarg"
	"github.com/saltgate/saltgate/normalize/value"
)

// Shortcut sees each call whose caller waits for the result. It may answer from saltgate's own data,
// decline by returning next(ctx, call), or call next, at most once and perhaps with other arguments,
// and reshape what comes back.
//
// The result is the function's own return value, without the envelope that a client gets around it.
// For a call to minions it is a *value.Map from each minion to its return: false for a silent one.
// What next gives may be shared with other readers of the bus, so reshape a copy.
//
// The caller is logged in and the client is enabled, but no right has been checked.
// A shortcut declines a caller who lacks one, and the master then refuses in its own words.
type Shortcut func(ctx context.Context, call *Call, next Next) (any, error)

// Next gives a call to the remaining shortcuts, and then to the master as the caller.
type Next func(ctx context.Context, call *Call) (any, error)

// Call is one function that a caller wants run.
type Call struct {
	Caller *auth.Caller
	Kind   api.JobKind
	Fun    string
	// Arg and Kwarg are the arguments. For a runner, text has been read as YAML, key=value has moved
	// to Kwarg, and expr_form and match have become tgt_type; keywords that it lacks are still there.
	// For minions both are as the caller sent them. Kwarg may be nil.
	Arg   []any
	Kwarg *value.Map
	// hiddenArguments says that the call goes through a salt-api which keeps its arguments from the master's ACL.
	hiddenArguments bool
}

// RunnerAllowed reports whether the master would allow the call, of a runner whose parameters are names.
// The master never sees other keywords, so they satisfy no rule.
func (c *Call) RunnerAllowed(names ...string) bool {
	checked := link.Call{Fun: c.Fun}
	if !c.hiddenArguments {
		checked.Arg, checked.Kwarg = c.Arg, c.Kwarg.Only(names...)
	}
	return c.Caller.Rights().Runner(checked)
}

// Bind gives all arguments by name, for a function whose parameters are names, in order.
// It fails where Salt would, on too many arguments, one given twice or a keyword that is not
// among names; but a runner's further keywords are left out, as salt-api leaves them out.
func (c *Call) Bind(names ...string) (*value.Map, bool) {
	positional, keywords := c.split()
	if len(positional) > len(names) {
		return nil, false
	}
	bound := value.NewMap()
	for i, v := range positional {
		bound.Append(names[i], v)
	}
	for key, v := range keywords.All() {
		name, _ := key.(string)
		known := slices.Contains(names, name)
		if bound.Has(name) || !known && c.Kind != api.KindRunner {
			return nil, false
		}
		if known {
			bound.Append(name, v)
		}
	}
	return bound, true
}

// Keyword gives a keyword argument in whichever form it was sent.
func (c *Call) Keyword(name string) (any, bool) {
	_, keywords := c.split()
	return keywords.Lookup(name)
}

// Without gives a copy of the call that lacks a keyword argument.
func (c *Call) Without(name string) *Call {
	other := *c
	other.Arg, other.Kwarg = c.split()
	other.Kwarg = other.Kwarg.Clone()
	other.Kwarg.Delete(name)
	return &other
}

// split gives the arguments as the function will see them.
func (c *Call) split() ([]any, *value.Map) {
	if c.Kind != api.KindLocal {
		return c.Arg, c.Kwarg
	}
	positional, keywords := saltarg.Split(c.Arg)
	for key, v := range c.Kwarg.All() {
		keywords.Set(key, v)
	}
	return positional, keywords
}

// through passes a call along the shortcuts to last.
func through(ctx context.Context, shortcuts []Shortcut, call *Call, last Next) (any, error) {
	if len(shortcuts) == 0 {
		return last(ctx, call)
	}
	return shortcuts[0](ctx, call, func(ctx context.Context, call *Call) (any, error) {
		return through(ctx, shortcuts[1:], call, last)
	})
}
