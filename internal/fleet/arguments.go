package fleet

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/argcheck"
	"github.com/saltgate/saltgate/normalize/saltarg"
)

// cataloguePatience is how long somebody who is typing waits for Salt to list its functions. The reading goes on.
const cataloguePatience = 3 * time.Second

// PreviewArguments reads typed arguments as Salt would, and warns of likely mistakes in them and in the function's name.
func (s *Service) PreviewArguments(ctx context.Context, caller *auth.Caller, r api.ArgumentsRequest) api.Arguments {
	r.Kind = cmp.Or(r.Kind, api.KindLocal)
	preview := api.Arguments{
		Items: saltarg.Describe(r.Words), Warnings: []api.ArgumentWarning{},
		Complete: true, Allowed: true, ReadOnly: normalize.ReadOnly(r.Kind, r.Fun),
	}
	called := argcheck.Function{Name: r.Fun, Kind: r.Kind}
	if r.Fun != "" {
		preview.Allowed = caller.Rights().AnyArguments().RunsSomewhere(r.Kind, link.Call{Fun: r.Fun})
		var names []string
		called, names = s.lookUpFunction(ctx, caller, r)
		preview.Complete = names != nil
		if warning := argcheck.Name(r.Kind, r.Fun, names); warning != nil {
			preview.Warnings = append(preview.Warnings, *warning)
		}
	}
	preview.Warnings = append(preview.Warnings, argcheck.Words(called, r.Words)...)
	return preview
}

// lookUpFunction gives what is known of the request's function, and the names to check it against: its own if the
// caller may run it, and else all that they may. Those are nil if Salt did not list its functions in time.
func (s *Service) lookUpFunction(
	ctx context.Context, caller *auth.Caller, r api.ArgumentsRequest,
) (called argcheck.Function, names []string) {
	ctx, cancel := context.WithTimeout(ctx, cataloguePatience)
	defer cancel()
	called = argcheck.Function{Name: r.Fun, Kind: r.Kind}
	functions, allowed, err := s.functionsFor(ctx, caller, r.Kind, "")
	if err == nil && r.Kind == api.KindLocal && r.Minion != "" && lacksModule(functions, r.Fun) {
		functions, allowed, err = s.functionsFor(ctx, caller, r.Kind, r.Minion)
	}
	if err != nil || len(functions) == 0 {
		return called, nil
	}
	names = []string{}
	for _, f := range functions {
		if !allowed(link.Call{Fun: f.Name}) {
			continue
		}
		if f.Name == r.Fun {
			called.Signature = f.signature
			if f.Doc != nil {
				called.Doc = *f.Doc
			}
			return called, []string{f.Name}
		}
		names = append(names, f.Name)
	}
	return called, names
}

// lacksModule reports whether fun is of a module that the list does not have. Minions load those that fit their system.
func lacksModule(functions []function, fun string) bool {
	module, _, hasModule := strings.Cut(fun, ".")
	return hasModule && !slices.ContainsFunc(functions,
		func(f function) bool { return strings.HasPrefix(f.Name, module+".") })
}
