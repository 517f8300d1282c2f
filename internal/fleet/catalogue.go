package fleet

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/argcheck"
)

const (
	catalogueAge     = time.Hour
	catalogueTimeout = time.Minute
	// maxCatalogues bounds the lists that are kept, of which a minion's takes about 2 MB.
	maxCatalogues = 8
)

// An origin has a list of functions: one minion, or the master's runners or wheel.
type origin struct {
	kind   api.JobKind
	minion string
}

// A function is an api.Function with the signature in parts, which is nil if Salt gave none.
type function struct {
	api.Function
	signature *argcheck.Signature
}

type functionList struct {
	functions []function
	readAt    time.Time
}

// A catalogue keeps the functions that Salt reports.
type catalogue struct {
	reader  link.Reader
	reading singleflight.Group

	mu    sync.Mutex
	lists map[origin]functionList
}

func newCatalogue(opts Options) *catalogue {
	return &catalogue{reader: opts.Reader, lists: map[origin]functionList{}}
}

func (c *catalogue) cached(from origin) ([]function, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	list, kept := c.lists[from]
	return list.functions, kept
}

func (c *catalogue) keep(from origin, functions []function) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lists[from] = functionList{functions, time.Now()}
	time.AfterFunc(catalogueAge, c.expire)
	if len(c.lists) > maxCatalogues {
		oldest := slices.MinFunc(slices.Collect(maps.Keys(c.lists)), func(a, b origin) int {
			return c.lists[a].readAt.Compare(c.lists[b].readAt)
		})
		delete(c.lists, oldest)
	}
}

func (c *catalogue) expire() {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.lists, func(_ origin, list functionList) bool { return time.Since(list.readAt) >= catalogueAge })
}

// minions gives those whose lists are kept, in a steady order.
func (c *catalogue) minions() (ids []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for from := range c.lists {
		if from.kind == api.KindLocal {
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
func (c *catalogue) functions(ctx context.Context, from origin) ([]function, error) {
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
		functions, _ := result.Val.([]function)
		return functions, result.Err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
