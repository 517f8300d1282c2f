package shortcut

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/files"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/internal/saltapi/netapi"
	"github.com/saltgate/saltgate/normalize/value"
)

// maxAsked is the number of minions that one call asks for their own saltenv, each in a job of its own.
const (
	maxAsked    = 50
	askedAtOnce = 8
)

// listMaster gives cp.list_master its detail. The plain call goes to the minions as the caller, so the master decides
// who may run it where, and a minion that fails or is silent shows as it always did. The others' lists are replaced.
func (s Files) listMaster(ctx context.Context, call *netapi.Call, next netapi.Next) (any, error) {
	call, detail := withoutDetail(call)
	result, err := next(ctx, call)
	returns, isMap := result.(*value.Map)
	args, bound := call.Bind("saltenv", "prefix")
	if err != nil || !isMap || !bound || !detail {
		return result, err
	}
	var listed []string
	for minion, names := range returns.Named() {
		if isListing(names) {
			listed = append(listed, minion)
		}
	}
	envs, err := s.environmentsOf(ctx, listed, args.Get("saltenv"))
	if err != nil {
		return nil, err
	}
	wanted, err := s.prefixFilter(ctx, args.Text("prefix"))
	if err != nil {
		return nil, err
	}
	returns = returns.Clone()
	details := map[string]*value.Map{}
	for minion, env := range envs {
		if details[env] == nil {
			details[env], err = s.detail(ctx, manifestKey{env: env}, wanted)
			if err != nil {
				return nil, err
			}
		}
		returns.Set(minion, details[env])
	}
	return returns, nil
}

// prefixFilter tells which paths the master lists for a prefix.
func (s Files) prefixFilter(ctx context.Context, prefix string) (func(path string) bool, error) {
	if prefix == "" {
		return everyPath, nil
	}
	m, err := s.Config.AwaitRelease(ctx)
	if err != nil {
		return nil, err
	}
	return func(path string) bool { return m.Release.MatchesFilePrefix(path, prefix) }, nil
}

// environmentsOf gives the environment that each minion has listed. Unless the call names one, that is the minion's
// own saltenv setting, which matters only if the master has more than base.
func (s Files) environmentsOf(ctx context.Context, minions []string, named any) (map[string]string, error) {
	envs := map[string]string{}
	for _, minion := range minions {
		envs[minion] = files.DefaultEnv
		if value.Truthy(named) {
			envs[minion] = value.Str(named)
		}
	}
	if value.Truthy(named) {
		return envs, nil
	}
	names, err := s.Server.EnvironmentNames(ctx)
	if err != nil || len(names) == 0 || len(names) == 1 && names[0] == files.DefaultEnv {
		return envs, err
	}
	if len(minions) > maxAsked {
		return nil, api.InvalidRequest.Errorf("with detail=True on more than %d minions, pass saltenv too: "+
			"each may have its own", maxAsked)
	}
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(askedAtOnce)
	for _, minion := range minions {
		group.Go(func() error {
			option := link.Call{Fun: "config.option", Arg: []any{"saltenv"}}
			own, err := s.Reader.ReadMinion(ctx, minion, option)
			if value.Truthy(own) {
				mu.Lock()
				defer mu.Unlock()
				envs[minion] = value.Str(own)
			}
			return err
		})
	}
	return envs, group.Wait()
}
