package jobcache

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// Salt is the part of link.Reader by which a job cache is read through the master.
type Salt interface {
	ReadRunner(ctx context.Context, call link.Call) (any, error)
}

// viaMaster reads any job cache by asking the master, which calls the returner.
type viaMaster struct {
	cache normalize.Cache
	salt  Salt

	mu sync.Mutex
	// loads are those of the latest listing, by jid.
	loads map[string]any
	// withMinions and withoutMinions count the jobs whose loads did and did not name their minions.
	withMinions, withoutMinions int
	// unbatched is set once the master has refused to read several jobs in one call.
	unbatched bool
	// unformatted says that the jobs runner failed on the latest listing, which the returner itself gave.
	unformatted bool
}

func (*viaMaster) Direct() bool { return false }

func (*viaMaster) Close() error { return nil }

func (v *viaMaster) List(ctx context.Context) (Listing, error) {
	if v.cache.Unlistable {
		return Listing{Partial: true}, nil
	}
	answer, err := v.salt.ReadRunner(ctx, link.Call{Fun: "jobs.list_jobs", Kwarg: value.NewMap("ext_source", v.cache.Name)})
	loads, skipped, ok := normalize.ListedJobs(answer)
	// The jobs runner fails on a returner that lists bare ids.
	unformatted := !ok
	if !ok && (err == nil || functionFailed(err)) {
		answer, err = v.listIDs(ctx)
		loads, skipped, ok = normalize.ListedJobs(answer)
	}
	if !ok && normalize.Trimmed(answer) {
		whole, _ := v.render(ctx, normalize.JIDsTemplate, nil)
		loads, skipped, ok = normalize.ListedJobs(whole)
		if !ok {
			return Listing{Partial: true}, nil
		}
	}
	if !ok {
		return Listing{}, v.failure(answer, err)
	}
	v.mu.Lock()
	v.loads, v.unformatted = loads, unformatted
	v.mu.Unlock()
	listing := newListing(slices.Collect(maps.Keys(loads)))
	listing.Skipped += skipped
	// Some returners, such as memcache, answer with nothing when their store is down.
	listing.Partial = len(loads) == 0 && v.cache.Name != "local_cache"
	return listing, nil
}

// listIDs lists the jobs without the jobs runner.
func (v *viaMaster) listIDs(ctx context.Context) (any, error) {
	if v.cache.Name == "salt_cache" {
		// Its get_jids fails on one load that it cannot decode, as mmap_cache does on a result with integer keys.
		return v.salt.ReadRunner(ctx, link.Call{Fun: "cache.list", Kwarg: value.NewMap("bank", normalize.LoadsBank)})
	}
	return v.module(ctx, "ret.get_jids", v.cache.Name)
}

// module runs an execution function on the master.
func (v *viaMaster) module(ctx context.Context, fun string, arg ...any) (any, error) {
	return v.salt.ReadRunner(ctx, link.Call{Fun: "salt.cmd", Arg: append([]any{fun}, arg...)})
}

func (v *viaMaster) render(ctx context.Context, template string, jids []string) (any, error) {
	return v.salt.ReadRunner(ctx, link.Call{Fun: "salt.cmd", Arg: []any{"slsutil.renderer"}, Kwarg: value.NewMap(
		"string", template, "default_renderer", "jinja|json",
		"returner", v.cache.Name, "jids", value.FromStrings(jids), normalize.PrivateMark, true,
	)})
}

// failure explains a call that gave no usable answer.
func (v *viaMaster) failure(answer any, err error) error {
	if err == nil {
		err = errors.New("its answer is of no known shape")
		if text, ok := answer.(string); ok {
			line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
			err = fmt.Errorf("it answered %.200q", line)
		}
	}
	return storeError(v.cache.Name+" through the master", err)
}

// functionFailed tells a function that failed, or that we may not run, from a master that did not answer.
func functionFailed(err error) bool {
	return errors.Is(err, api.MasterError) || errors.Is(err, api.Forbidden) || errors.Is(err, api.ClientDisabled)
}
