package fleet

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/singleflight"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/master"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

const (
	catalogueAge     = time.Hour
	catalogueTimeout = time.Minute
	// maxCatalogues bounds the lists that are kept, of which a minion's takes about 2 MB.
	maxCatalogues = 8
)

// docParts divides a minion's help, which as a whole is larger than one of Salt's events.
var docParts = []string{"[a-f]*", "[g-p]*", "[!a-p]*"}

// An origin has a list of functions: one minion, or the master's runners or wheel.
type origin struct {
	kind   api.JobKind
	minion string
}

type functionList struct {
	functions []api.Function
	readAt    time.Time
}

// A catalogue keeps the functions that Salt reports.
type catalogue struct {
	reader  master.Reader
	reading singleflight.Group

	mu    sync.Mutex
	lists map[origin]functionList
}

func newCatalogue(reader master.Reader) *catalogue {
	return &catalogue{reader: reader, lists: map[origin]functionList{}}
}

func (c *catalogue) cached(from origin) ([]api.Function, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	list := c.lists[from]
	return list.functions, time.Since(list.readAt) < catalogueAge
}

func (c *catalogue) keep(from origin, functions []api.Function) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lists[from] = functionList{functions, time.Now()}
	if len(c.lists) > maxCatalogues {
		delete(c.lists, slices.MinFunc(slices.Collect(maps.Keys(c.lists)), func(a, b origin) int {
			return c.lists[a].readAt.Compare(c.lists[b].readAt)
		}))
	}
}

// minions gives those whose lists are kept and fresh, in a steady order.
func (c *catalogue) minions() (ids []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for from, list := range c.lists {
		if from.kind == api.KindLocal && time.Since(list.readAt) < catalogueAge {
			ids = append(ids, from.minion)
		}
	}
	slices.Sort(ids)
	return ids
}

// dropMinion forgets a minion's list, after it has loaded other modules.
func (c *catalogue) dropMinion(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.lists, origin{api.KindLocal, id})
}

// functions gives a list sorted by name. Callers that ask at once share one reading, which outlives them.
func (c *catalogue) functions(ctx context.Context, from origin) ([]api.Function, error) {
	if functions, ok := c.cached(from); ok {
		return functions, nil
	}
	done := c.reading.DoChan(string(from.kind)+":"+from.minion, func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), catalogueTimeout)
		defer cancel()
		functions, err := c.read(ctx, from)
		if err == nil {
			c.keep(from, functions)
		}
		return functions, err
	})
	select {
	case result := <-done:
		functions, _ := result.Val.([]api.Function)
		return functions, result.Err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (c *catalogue) read(ctx context.Context, from origin) ([]api.Function, error) {
	docCalls, specCall := []master.Call{{Fun: "doc." + string(from.kind)}}, master.Call{Fun: "salt.cmd", Arg: []any{"sys.runner_argspec", "*"}}
	ask := c.reader.ReadRunner
	if from.kind == api.KindLocal {
		docCalls, specCall = nil, master.Call{Fun: "sys.argspec", Arg: []any{"*"}}
		for _, part := range docParts {
			docCalls = append(docCalls, master.Call{Fun: "sys.doc", Arg: []any{part}})
		}
		ask = func(ctx context.Context, call master.Call) (any, error) {
			return c.reader.ReadMinion(ctx, from.minion, call)
		}
	}
	var specs any
	docs := make([]any, len(docCalls))
	group, ctx := errgroup.WithContext(ctx)
	for i, call := range docCalls {
		group.Go(func() (err error) { docs[i], err = ask(ctx, call); return err })
	}
	if from.kind != api.KindWheel {
		// A default value that cannot be sent fails this call, and the list is of use without it.
		group.Go(func() error { specs, _ = ask(ctx, specCall); return nil })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return describeFunctions(from.kind, docs, specs)
}

func describeFunctions(kind api.JobKind, docs []any, specs any) (functions []api.Function, err error) {
	specOf, _ := specs.(*value.Map)
	for _, part := range docs {
		docOf, ok := part.(*value.Map)
		if !ok {
			return nil, api.MasterError.Errorf("Salt gave no list of %s functions", kind)
		}
		for name, doc := range docOf.Named() {
			f := api.Function{Name: name, Kind: kind, Signature: signature(specOf.Map(name))}
			if text, ok := doc.(string); ok && !normalize.Trimmed(text) {
				f.Doc = new(dedent(text))
			}
			functions = append(functions, f)
		}
	}
	slices.SortFunc(functions, func(a, b api.Function) int { return cmp.Compare(a.Name, b.Name) })
	return functions, nil
}

// signature writes an answer of sys.argspec, which gives no names for *args and **kwargs.
func signature(spec *value.Map) *string {
	if spec == nil || normalize.Trimmed(spec) {
		return nil
	}
	parameters, defaults := value.Strings(spec.Get("args")), spec.List("defaults")
	for i := 1; i <= min(len(parameters), len(defaults)); i++ {
		parameters[len(parameters)-i] += "=" + value.Repr(defaults[len(defaults)-i])
	}
	if value.Truthy(spec.Get("varargs")) {
		parameters = append(parameters, "*args")
	}
	if value.Truthy(spec.Get("kwargs")) {
		parameters = append(parameters, "**kwargs")
	}
	return new("(" + strings.Join(parameters, ", ") + ")")
}

// dedent removes from a docstring the indentation of its source file.
func dedent(doc string) string {
	doc = strings.TrimLeft(doc, "\n")
	indent := doc[:len(doc)-len(strings.TrimLeft(doc, " "))]
	return strings.TrimSpace(strings.ReplaceAll(doc, "\n"+indent, "\n"))
}
