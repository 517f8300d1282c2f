// Package viasalt reads files by asking the master's runners: the backends that saltgate cannot read itself, and all
// of them on the proxy link. With saltgate's extension in Salt it gets everything; without it, names and types.
// Each question leaves a job in the master's cache, so it asks only for a caller, and keeps the answer for a moment.
package viasalt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/files/tree"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/value"
)

const (
	// maxAge is how long an answer is used. Salt keeps its own lists for 20 seconds.
	maxAge  = 3 * time.Second
	maxEnvs = 32
	advice  = "run `saltgate extension install FILE_ROOT` and `salt-run saltutil.sync_all`, " +
		"and on the proxy link allow saltgate's account the runners saltgate.*"
)

var errNoExtension = errors.New("saltgate's extension does not answer")

// Backend stands for some or all of the master's backends.
type Backend struct {
	reader link.Reader
	// names is nil for all.
	names  []string
	envs   answer[[]string]
	layers tree.Recent[string, *answer[listing]]
}

// listing is one environment. Its revision is empty if it did not come from the extension.
type listing struct {
	root     *tree.Dir
	revision string
}

// New stands for the named backends, or for all that the master has.
func New(reader link.Reader, names ...string) *Backend {
	return &Backend{reader: reader, names: names, layers: tree.Recent[string, *answer[listing]]{Limit: maxEnvs}}
}

// answer is something that was asked of the master. Callers who come together share one question.
type answer[T any] struct {
	mu    sync.Mutex
	value T
	at    time.Time
}

func (a *answer[T]) get(ask func(last T) (T, error)) (T, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if time.Since(a.at) > maxAge {
		now, err := ask(a.value)
		if err != nil {
			return now, err
		}
		a.value = now
		a.at = time.Now()
	}
	return a.value, nil
}

// Envs asks fileserver.envs.
func (b *Backend) Envs(ctx context.Context) ([]string, error) {
	return b.envs.get(func([]string) ([]string, error) { return b.list(ctx, "fileserver.envs") })
}

// Layers gives one layer, in which the master has done the merging.
func (b *Backend) Layers(ctx context.Context, env string) ([]*tree.Dir, error) {
	found, err := b.listing(ctx, env)
	if err != nil {
		return nil, err
	}
	return []*tree.Dir{found.root}, nil
}

func (b *Backend) listing(ctx context.Context, env string) (listing, error) {
	cached := b.layers.Get(env, func() *answer[listing] { return &answer[listing]{} })
	found, err := cached.get(func(last listing) (listing, error) {
		now, err := b.manifest(ctx, env, last)
		if errors.Is(err, errNoExtension) {
			return b.namesOnly(ctx, env, err)
		}
		return now, err
	})
	if err != nil || len(found.root.Files)+len(found.root.Dirs) > 0 {
		return found, err
	}
	// Salt lists nothing both for an empty environment and for one that it lacks.
	envs, err := b.Envs(ctx)
	if err == nil && !slices.Contains(envs, env) && !slices.Contains(envs, "__env__") {
		err = tree.ErrNoEnvironment
	}
	return found, err
}

// Find gives a listed file.
func (b *Backend) Find(ctx context.Context, req tree.Request) (*tree.Source, error) {
	found, err := b.listing(ctx, req.Env)
	if err != nil {
		return nil, err
	}
	file, _ := found.root.File(req.Path)
	switch {
	case file.State == tree.NotServed:
		return nil, tree.ErrNotServed
	case file.State == tree.Unknown:
		return nil, api.Unsupported.Errorf("the content of %q can be read only through saltgate's extension: %s",
			req.Path, advice)
	case req.Root != nil && file.Backend == "roots":
		return nil, api.Unsupported.Errorf("the option index needs saltgate on the master's host")
	default:
		return &tree.Source{Meta: file.Meta, Open: func(ctx context.Context) (*tree.Content, error) {
			return b.download(ctx, req, file.Meta)
		}}, nil
	}
}

func (b *Backend) run(ctx context.Context, fun string, kwargs ...any) (any, error) {
	call := link.Call{Fun: fun, Kwarg: value.NewMap(kwargs...)}
	if b.names != nil {
		call.Kwarg.Set("backend", value.FromStrings(b.names))
	}
	return b.reader.ReadRunner(ctx, call)
}

// list runs a function that gives a list of names.
func (b *Backend) list(ctx context.Context, fun string, kwargs ...any) ([]string, error) {
	result, err := b.run(ctx, fun, kwargs...)
	names := value.Strings(result)
	if err == nil && names == nil {
		err = api.MasterError.Errorf("%s gave %.80s instead of a list; if it was trimmed, "+
			"raise the master's max_event_size, or %s", fun, value.Repr(result), advice)
	}
	return names, err
}

// extension runs a function of the extension's runner.
func (b *Backend) extension(ctx context.Context, fun string, kwargs ...any) (*value.Map, error) {
	result, err := b.run(ctx, fun, append(kwargs, "version", int64(protocol))...)
	if errors.Is(err, api.Forbidden) || errors.Is(err, api.MasterError) {
		return nil, fmt.Errorf("%w (%.300s)", errNoExtension, err.Error())
	}
	if err != nil {
		return nil, err
	}
	reply, _ := result.(*value.Map)
	if reply.Get("version") != int64(protocol) {
		return nil, errNoExtension
	}
	return reply, nil
}
