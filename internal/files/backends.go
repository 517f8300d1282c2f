package files

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/files/gitfs"
	"github.com/saltgate/saltgate/internal/files/tree"
	"github.com/saltgate/saltgate/internal/files/viasalt"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/normalize/value"
)

// source is one of the master's backends. It is safe for concurrent use.
type source interface {
	// Envs gives the environments that it names, in a steady order, those least likely to change last.
	Envs(ctx context.Context) ([]string, error)
	// Layers gives an environment's files, the layer that shadows the others first, or tree.ErrNoEnvironment.
	// With that error it may give layers that only tell of what could not be read.
	// It is cheap while nothing changes, and then gives the same pointers again.
	Layers(ctx context.Context, env string) ([]*tree.Dir, error)
	// Find gives the file that it would serve, listed or not; or tree.ErrNotServed, or tree.ErrNoEnvironment.
	Find(ctx context.Context, req tree.Request) (*tree.Source, error)
}

type backend struct {
	source
	// name is empty for the one that stands for a whole master on another host.
	name string
	// local says that it never asks the master.
	local bool
}

// listsAsSalt reports whether saltgate can give by itself just what a function of the fileserver runner would.
func (b backend) listsAsSalt(fun string) bool {
	if git, ok := b.source.(*gitfs.Backend); ok {
		return git.Cloned() && (fun != "fileserver.dir_list" || !git.ListsDots())
	}
	return b.local
}

// ListsAsSalt reports whether a manifest gives exactly what this function of the fileserver runner would.
func (s *Server) ListsAsSalt(fun string) bool {
	return !slices.ContainsFunc(s.current().backends, func(b backend) bool { return !b.listsAsSalt(fun) })
}

// backends follows fileserver_backend.
func (s *Server) backends() (backends []backend) {
	settings := s.options.Config.Current()
	if settings.Remote {
		return []backend{{source: viasalt.New(s.options.Reader)}}
	}
	opts := settings.Opts
	for _, name := range tree.Texts(opts.Get("fileserver_backend")) {
		name = config.BackendName(name)
		switch {
		case name == "roots":
			backends = append(backends, backend{s.disk.Roots(opts), name, true})
		case name == "gitfs" && settings.Unresolved("gitfs_remotes") == nil:
			backends = append(backends, backend{gitfs.New(s.options.Config, s.hashes), name, true})
		case name == "minionfs":
			if value.Truthy(opts.Get("file_recv")) {
				backends = append(backends, backend{s.disk.MinionFS(opts), name, true})
			}
		case name == "saltgate": // The extension's backend holds no files.
		default:
			backends = append(backends, backend{viasalt.New(s.options.Reader, name), name, false})
		}
	}
	return backends
}

// choose applies the backend argument of the fileserver runner: names with commas between them, which are
// left out instead if all begin with "-".
func (s *Server) choose(all []backend, choice string) []backend {
	if choice == "" {
		return all
	}
	names := strings.Split(choice, ",")
	if len(all) == 1 && all[0].name == "" {
		return []backend{{source: viasalt.New(s.options.Reader, names...)}}
	}
	subtract := !slices.ContainsFunc(names, func(name string) bool { return !strings.HasPrefix(name, "-") })
	return slices.DeleteFunc(slices.Clone(all), func(b backend) bool {
		named := slices.ContainsFunc(names, func(name string) bool {
			return config.BackendName(strings.TrimPrefix(name, "-")) == b.name && subtract == strings.HasPrefix(name, "-")
		})
		return named == subtract
	})
}

// Environments gives the environments that the backends name, in order of name.
func (s *Server) Environments(ctx context.Context) ([]api.Environment, error) {
	offers := map[string][]string{}
	for _, b := range s.current().backends {
		envs, err := b.Envs(ctx)
		if err != nil {
			return nil, err
		}
		for _, env := range envs {
			if offers[env] == nil {
				offers[env] = []string{}
			}
			if b.name != "" && !slices.Contains(offers[env], b.name) {
				offers[env] = append(offers[env], b.name)
			}
		}
	}
	envs := make([]api.Environment, 0, len(offers))
	for _, env := range slices.Sorted(maps.Keys(offers)) {
		envs = append(envs, api.Environment{Saltenv: env, Backends: offers[env]})
	}
	return envs, nil
}

// EnvironmentNames gives the names of Environments.
func (s *Server) EnvironmentNames(ctx context.Context) ([]string, error) {
	envs, err := s.Environments(ctx)
	names := make([]string, len(envs))
	for i, env := range envs {
		names[i] = env.Saltenv
	}
	return names, err
}

// unknownEnvironment is the error for an environment that no backend answers for.
func (s *Server) unknownEnvironment(ctx context.Context, env string) error {
	const shown = 10
	names, _ := s.EnvironmentNames(ctx) // Without them, the error only helps less.
	return api.UnknownEnvironment.Errorf("the file server has no environment %.80q; it has %d: %q",
		env, len(names), names[:min(len(names), shown)])
}
