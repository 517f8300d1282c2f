package files

import (
	"context"
	"strings"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/files/tree"
)

// Service gives callers what their rights allow of a Server.
type Service struct {
	Server *Server
}

func mayList(caller *auth.Caller) error {
	if !caller.Rights().ListsFiles() {
		return api.Forbidden.Errorf("listing files needs the right to the runner fileserver.file_list")
	}
	return nil
}

// Environments gives the file server's environments, in order of name.
func (s Service) Environments(ctx context.Context, caller *auth.Caller) ([]api.Environment, error) {
	if err := mayList(caller); err != nil {
		return nil, err
	}
	return s.Server.Environments(ctx)
}

// List gives the entries of a directory, or the one entry of a file.
func (s Service) List(ctx context.Context, caller *auth.Caller, query Query) (*Listing, error) {
	if err := mayList(caller); err != nil {
		return nil, err
	}
	path, err := cleanPath(strings.TrimPrefix(query.Path, "salt://"))
	if err != nil {
		return nil, err
	}
	query.Path = path
	manifest, err := s.Server.Manifest(ctx, query.Env)
	if err != nil {
		return nil, err
	}
	return manifest.list(query)
}

// States gives an environment's SLS names, in order. Callers share the result, and must not change it.
func (s Service) States(ctx context.Context, caller *auth.Caller, env string) ([]api.SLS, error) {
	if err := mayList(caller); err != nil {
		return nil, err
	}
	manifest, err := s.Server.Manifest(ctx, env)
	if err != nil {
		return nil, err
	}
	return manifest.States(), nil
}

// Find gives a file whose content the caller may read.
func (s Service) Find(ctx context.Context, caller *auth.Caller, env, path string) (*tree.Source, error) {
	if !caller.Rights().ReadsFiles() {
		return nil, api.Forbidden.Errorf("reading a file needs the right to the wheel function file_roots.read")
	}
	return s.Server.Find(ctx, env, path)
}
