package sim

import (
	"fmt"
	"strings"

	"github.com/saltgate/saltgate/normalize/value"
)

// chunk is one state: a function with its arguments, from an SLS file.
type chunk struct {
	id, module, fun string
	sls, env        string
	args            *value.Map
}

func (c *chunk) name() string {
	if name := c.args.Get("name"); name != nil {
		return value.Str(name)
	}
	return c.id
}

// tag is the key of the state's result.
func (c *chunk) tag() string { return strings.Join([]string{c.module, c.id, c.name(), c.fun}, "_|-") }

// compiler turns SLS files into states, in the order in which they are written.
type compiler struct {
	roots  roots
	minion facts
	seen   map[string]bool
	chunks []*chunk
	errors []any
}

func (m *Master) compiler(minion facts) *compiler {
	return &compiler{roots: m.fileRoots(), minion: minion, seen: map[string]bool{}}
}

func (c *compiler) fail(format string, args ...any) {
	c.errors = append(c.errors, fmt.Sprintf(format, args...))
}

// add compiles an SLS, after those that it includes.
func (c *compiler) add(env, sls string) {
	if c.seen[env+":"+sls] {
		return
	}
	c.seen[env+":"+sls] = true
	text, found := c.roots.readSLS(env, sls)
	if !found {
		c.fail("No matching sls found for '%s' in env '%s'", sls, env)
		return
	}
	data, err := render(text, c.minion)
	states, ok := data.(*value.Map)
	switch {
	case err != nil:
		c.fail("Rendering SLS '%s:%s' failed: %s", env, sls, err)
	case !ok:
		c.fail("SLS %s does not render to a dictionary", sls)
	}
	for _, included := range value.Strings(states.Get("include")) {
		c.add(env, included)
	}
	for id, body := range states.All() {
		if id != "include" {
			c.declare(chunk{id: value.Str(id), sls: sls, env: env}, body)
		}
	}
}

// declare reads the body of one id: "module.function", or a map from such names to their arguments.
func (c *compiler) declare(state chunk, body any) {
	calls, ok := body.(*value.Map)
	if short, _ := body.(string); strings.Contains(short, ".") {
		calls = value.NewMap(short, nil)
	} else if !ok {
		c.fail("ID %s in SLS %s is not a dictionary", state.id, state.sls)
	}
	for name, items := range calls.Named() {
		declared := state
		declared.module, declared.fun, _ = strings.Cut(name, ".")
		declared.args = value.NewMap()
		list, _ := items.([]any)
		for _, item := range list {
			if fun, ok := item.(string); ok {
				declared.fun = fun
			}
			arg, _ := item.(*value.Map)
			declared.args = merged(declared.args, arg)
		}
		c.chunks = append(c.chunks, &declared)
	}
}
