package top

import (
	"maps"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/normalize/pyre"
	"github.com/saltgate/saltgate/normalize/value"
)

const includeKey = "include"

type reader struct {
	Settings
	files Files
	// known holds the environments from which an item may borrow a state.
	known []string
}

// source is one rendered file.
type source struct {
	File
	data *value.Map
}

// gather renders each environment's top file, followed by the files that it includes.
// Salt does not follow the includes of those.
func (r *reader) gather() ([]source, error) {
	served, err := r.files.Envs()
	if err != nil {
		return nil, err
	}
	r.known = r.envs(served)
	var sources []source
	for _, env := range r.topEnvs(r.known) {
		first, err := r.render(File{env, r.path()})
		if err != nil {
			return nil, err
		}
		sources = append(sources, first)
		included, err := r.included(first)
		if err != nil {
			return nil, err
		}
		first.data.Delete(includeKey)
		for _, file := range included {
			next, err := r.render(file)
			if err != nil {
				return nil, err
			}
			sources = append(sources, next)
		}
	}
	return sources, nil
}

func (r *reader) render(file File) (source, error) {
	data, err := r.files.Render(file)
	if err != nil {
		return source{}, err
	}
	sections, ok := data.(*value.Map)
	if !ok && value.Truthy(data) {
		return source{}, file.fails(Raises, "the file must be a map from environments to their targets")
	}
	return source{file, sections}, nil
}

// included finds the files that a top file includes: by glob in a state top, by name in a pillar top.
func (r *reader) included(s source) ([]File, error) {
	if !s.data.Has(includeKey) {
		return nil, nil
	}
	patterns, ok := value.Iterate(s.data.Get(includeKey))
	if !ok || len(value.Strings(patterns)) < len(patterns) {
		return nil, s.fails(Raises, "include must be a list of SLS names")
	}
	paths, err := r.files.Paths(s.Saltenv)
	if err != nil {
		return nil, err
	}
	states := statesIn(paths)
	sorted := slices.Sorted(maps.Keys(states))
	var names []string
	for _, pattern := range value.Strings(patterns) {
		if r.Pillar {
			pattern = pyre.GlobEscape(strings.ReplaceAll(pattern, "/", "."))
		}
		names = append(names, pyre.CompileGlob(pattern).Among(sorted)...)
	}
	var files []File
	for _, name := range distinct(names) {
		files = append(files, File{s.Saltenv, states[name]})
	}
	return files, nil
}

// StateName gives the SLS name of a path: a.b for a/b.sls and for a/b/init.sls.
// A file with another dot in its path cannot be found by any name.
func StateName(path string) (name string, ok bool) {
	stem, ok := strings.CutSuffix(path, ".sls")
	return strings.ReplaceAll(strings.TrimSuffix(stem, "/init"), "/", "."), ok && !strings.Contains(stem, ".")
}

// statesIn maps each SLS name to the file that Salt reads for it, which prefers a/b.sls.
func statesIn(paths []string) map[string]string {
	states := map[string]string{}
	for _, path := range paths {
		if name, ok := StateName(path); ok && (states[name] == "" || len(path) < len(states[name])) {
			states[name] = path
		}
	}
	return states
}
