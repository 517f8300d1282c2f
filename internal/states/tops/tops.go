// Package tops answers what the state top files hold, and which states they give a minion.
// It reads through the files and fleet services, and leaves every template to Salt.
package tops

import (
	"context"
	"errors"
	"slices"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/files"
	"github.com/saltgate/saltgate/internal/fleet"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/top"
	"github.com/saltgate/saltgate/normalize/value"
)

// Service reads top files for callers. All its fields are required.
type Service struct {
	Files *files.Server
	Fleet *fleet.Service
	// Reader has a minion render a template.
	Reader link.Reader
	Config *config.Source
}

// Top gives the merged top files, as a minion sees them that is pinned to saltenv, or to none.
func (s Service) Top(ctx context.Context, caller *auth.Caller, saltenv string) (api.Top, error) {
	r, err := s.reading(ctx, caller, saltenv)
	if err != nil {
		return api.Top{}, err
	}
	// The other files are still read, so that the answer names every template.
	r.template = func(top.File, []byte) (any, error) { return value.NewMap(), nil }
	read, err := top.Read(r, r.settings)
	sources, err := r.sources(err)
	answer := api.Top{TopSources: sources}
	answer.NeedsMinion = slices.ContainsFunc(sources.Files, func(f api.TopFile) bool { return f.NeedsMinion })
	switch {
	case err != nil:
	case answer.NeedsMinion:
		if !r.unparsable {
			answer.Error = nil // The template may replace the section that is at fault.
		}
	case read == nil:
		answer.Items = &[]api.TopEntry{}
	default:
		answer.Items = new(read.Describe())
	}
	return answer, err
}

// Minion gives a minion's states. It is matched by its cached data, and is asked only to render a template.
func (s Service) Minion(ctx context.Context, caller *auth.Caller, id, saltenv string) (api.MinionTop, error) {
	r, err := s.reading(ctx, caller, saltenv)
	if err != nil {
		return api.MinionTop{}, err
	}
	minion, err := s.Fleet.Visible(ctx, caller, id)
	if err != nil {
		return api.MinionTop{}, err
	}
	known, err := s.Fleet.Fleet(ctx)
	if err != nil {
		return api.MinionTop{}, err
	}
	readsPillar := caller.Rights().ReadsPillar().Has(minion)
	readsGrains := caller.Rights().ReadsGrains().Has(minion)
	if !readsPillar {
		minion.Pillar = nil
	}
	r.template = func(file top.File, text []byte) (any, error) {
		if !readsPillar || !readsGrains {
			return nil, api.Forbidden.Errorf("%s is a template, which may show the minion's data: "+
				"that needs the rights to grains.items and pillar.items on it", file)
		}
		return r.renderOn(id, file, text)
	}
	var matches []top.Match
	read, err := top.Read(r, r.settings)
	if err == nil {
		matches, err = read.Match(minion, known.ResourcesByMinion()[id]...)
	}
	answer := api.MinionTop{}
	answer.Items, answer.Undetermined = top.DescribeMatches(matches)
	answer.TopSources, err = r.sources(err)
	return answer, err
}

// sources tells what was read. A fault in the files goes into the answer, and any other error comes back.
func (r *reading) sources(err error) (api.TopSources, error) {
	sources := api.TopSources{Files: r.read, MasterTops: []string{}}
	for name := range r.settings.Opts.Map("master_tops").Named() {
		sources.MasterTops = append(sources.MasterTops, name)
	}
	if fault, ok := errors.AsType[*top.Error](err); ok {
		sources.Error = &api.TopError{
			Kind: string(fault.Failure), Saltenv: fault.File.Saltenv, Path: fault.File.Path, Message: fault.Message,
		}
		return sources, nil
	}
	return sources, err
}
