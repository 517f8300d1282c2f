package sim

import (
	"fmt"
	"slices"

	"github.com/saltgate/saltgate/internal/salt/acl"
	"github.com/saltgate/saltgate/normalize/value"
)

// clientCall is a runner or a wheel function at work on the master.
type clientCall struct {
	master *Master
	clock  clock
	// client is "runner" or "wheel", and tag the start of its events' tags.
	client, tag string
	jid, user   string
	failed      bool
}

type clientModule = map[string]function[*clientCall]

func (m *Master) runnerRequest(load *value.Map) any {
	user, refused := m.admit(load, (*acl.Rights).Runner)
	if refused != nil {
		return refused
	}
	call := m.runnerCall(clock{}, user)
	m.tasks.Go(func() { call.run(runnerFunctions, load.Text("fun"), load.Map("kwarg"), m.whileUp) })
	return value.NewMap("tag", call.tag, "jid", call.jid)
}

func (m *Master) runnerCall(c clock, user string) *clientCall {
	jid := m.newJID(&c)
	return &clientCall{master: m, clock: c, client: "runner", tag: "salt/run/" + jid, jid: jid, user: user}
}

// wheelRequest runs a wheel function at once.
func (m *Master) wheelRequest(load *value.Map) any {
	user, refused := m.admit(load, (*acl.Rights).Wheel)
	if refused != nil {
		return refused
	}
	jid := m.newJID(new(clock))
	call := &clientCall{master: m, client: "wheel", tag: "salt/wheel/" + jid, jid: jid, user: user}
	result := call.run(wheelFunctions, load.Text("fun"), load, func(store func()) { store() })
	data := value.NewMap("fun", result.Get("fun"), "jid", jid, "tag", call.tag, "user", user)
	return value.NewMap("tag", call.tag, "data", merged(data, result.Only("return", "success")))
}

// run calls a function between its two events, and stores the job when it ends.
// The store happens inside whileUp, which a request already is.
func (c *clientCall) run(functions clientModule, fun string, low *value.Map, whileUp func(func())) *value.Map {
	data := value.NewMap("fun", c.client+"."+fun, "jid", c.jid, "user", c.user)
	f, known := functions[fun]
	args, kwargs, err := lowArguments(f, fun, low)
	if !known {
		err = raise("salt.exceptions."+commandError, "'%s' is not available.", fun)
	}
	if err != nil {
		data = merged(data, c.raised(fun, err))
	} else {
		data.Set("fun_args", withKeywords(args, kwargs))
		c.master.fire(&c.clock, c.tag+"/new", data)
		data = merged(data, c.result(f, fun, args, kwargs))
	}
	whileUp(func() {
		id := c.master.opts().Text("id")
		load := value.NewMap("id", id, "tgt", id, "jid", c.jid, "return", data, "fun", data.Get("fun"), "user", c.user)
		c.master.saveLoad(&c.clock, c.jid, load, nil)
		c.master.saveReturn(&c.clock, load)
		c.master.fire(&c.clock, c.tag+"/ret", data)
	})
	return data
}

func (c *clientCall) result(f function[*clientCall], fun string, args []any, kwargs *value.Map) *value.Map {
	result, err := f.call(c, fun, args, kwargs)
	switch {
	case err == nil:
		return value.NewMap("return", result, "success", !c.failed)
	case classOf(err) == typeError:
		// Salt calls this a success.
		return value.NewMap(
			"return", fmt.Sprintf("\nPassed invalid arguments: %s\n\nUsage:\n%s", err, f.doc), "success", true,
		)
	}
	return c.raised(fun, err)
}

func (c *clientCall) raised(fun string, err error) *value.Map {
	text := fmt.Sprintf("Exception occurred in %s %s: %s", c.client, fun, traceback(fun, err))
	return value.NewMap("return", text, "success", false, "retcode", int64(1))
}

// lowArguments reads a call that has both arg and kwarg, or else names its arguments among its own fields.
func lowArguments(f function[*clientCall], fun string, low *value.Map) ([]any, *value.Map, error) {
	if hasFields(low, "arg", "kwarg") {
		return low.List("arg"), low.Map("kwarg"), nil
	}
	s := f.signature()
	var args []any
	kwargs := value.NewMap()
	for _, name := range s.names {
		switch {
		case s.defaults.Has(name):
			kwargs.Set(name, merged(s.defaults, low).Get(name))
		case low.Has(name):
			args = append(args, low.Get(name))
		default:
			return nil, nil, raise(invalidKeywords, "%s takes the argument '%s', which was not given", fun, name)
		}
	}
	for name, v := range low.Named() {
		if s.keywords && !slices.Contains(s.names, name) && !slices.Contains(requestFields, name) {
			kwargs.Set(name, v)
		}
	}
	return args, kwargs, nil
}

// requestFields belong to a request, and are never a function's arguments.
var requestFields = []string{"cmd", "fun", "key", "token", "eauth", "username", "password", "user", "__user__"}

func withKeywords(args []any, kwargs *value.Map) []any {
	all := append([]any{}, args...)
	if kwargs.Len() > 0 {
		all = append(all, kwargs)
	}
	return all
}
