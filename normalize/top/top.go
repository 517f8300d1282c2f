// Package top reads top files as Salt does, and says which states they give a minion and through
// which target. It does no I/O and renders no template: the caller supplies each file's data.
package top

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

// Settings are what Salt's reading of top files depends on.
type Settings struct {
	// Pillar chooses the rules for pillar top files over those for state top files.
	Pillar bool
	// Opts are the master's settings. Missing ones have Salt's defaults.
	Opts *value.Map
	// Saltenv is the environment to which the minion or the call is pinned, if any.
	Saltenv string
	// Targeting holds the rules of the master's and the minions' releases. Its nodegroups are taken from Opts.
	Targeting target.Settings
}

// targeting gives the settings for the targets. Each minion reads a state top, and the master a pillar top.
func (s Settings) targeting() target.Settings {
	settings := s.Targeting
	settings.Nodegroups = s.Opts.Map("nodegroups")
	settings.TopFile = true
	if s.Pillar {
		settings.RulesOf = nil
	}
	return settings
}

// Files is a file server. Its errors are passed on as they are.
type Files interface {
	// Envs lists the environments.
	Envs() ([]string, error)
	// Paths lists the files of an environment.
	Paths(env string) ([]string, error)
	// Render gives a file's data, which is nil if there is no such file.
	Render(file File) (any, error)
}

// File names a file on the file server.
type File struct{ Saltenv, Path string }

func (f File) String() string { return f.Saltenv + ":" + f.Path }

// Top is the merged top files.
type Top struct {
	// Entries are the targets that count, in the order in which Salt tries them.
	Entries []*Entry
	pillar  bool
}

// Read gathers the top files of all environments with those that they include, and merges them.
// What would fail in Salt for every minion gives an *Error.
func Read(files Files, settings Settings) (*Top, error) {
	r := reader{Settings: settings, files: files}
	sources, err := r.gather()
	if err != nil {
		return nil, err
	}
	merged, err := r.merge(sources)
	if err != nil {
		return nil, err
	}
	t := &Top{pillar: settings.Pillar}
	for _, section := range merged.sections {
		entries, err := r.entries(section)
		if err != nil {
			return nil, err
		}
		t.Entries = append(t.Entries, entries...)
	}
	for _, entry := range t.Entries {
		if entry.typeError != nil {
			return nil, entry.typeError
		}
	}
	return t, nil
}

// Failure is the stage at which Salt gives up on a top file.
type Failure string

// The failures.
const (
	// Unrenderable is a file that its renderer refuses, or that has no targets where they belong.
	Unrenderable Failure = "render"
	// Malformed is a file that Salt's own check refuses.
	Malformed Failure = "malformed"
	// Raises is a file on which Salt stops with an exception.
	Raises Failure = "exception"
)

// Error is a fault in a top file, because of which a minion gets no states at all.
type Error struct {
	Failure Failure
	File    File
	Message string
}

func (e *Error) Error() string { return e.File.String() + ": " + e.Message }

func (f File) fails(failure Failure, format string, args ...any) error {
	return &Error{failure, f, fmt.Sprintf(format, args...)}
}

func (s Settings) text(name, fallback string) string {
	if v := s.Opts.Get(name); value.Truthy(v) {
		return value.Str(v)
	}
	return fallback
}

// path is the name of the top file in each environment.
func (s Settings) path() string {
	return strings.TrimPrefix(strings.TrimPrefix(s.text("state_top", "top.sls"), "salt://"), "/")
}

// envs gives the environments in the order in which Salt visits them.
func (s Settings) envs(served []string) []string {
	roots := "file_roots"
	order := value.Strings(s.Opts.Get("env_order"))
	if s.Pillar {
		roots = "pillar_roots"
		order = nil
	}
	if len(order) > 0 {
		return slices.DeleteFunc(distinct(order), func(env string) bool {
			return len(served) > 0 && !slices.Contains(served, env)
		})
	}
	envs := []string{"base"}
	for env := range s.Opts.Map(roots).All() {
		envs = append(envs, value.Str(env))
	}
	return distinct(append(envs, served...))
}

// topEnvs gives the environments whose top files are read.
func (s Settings) topEnvs(envs []string) []string {
	only := s.Saltenv
	if !s.Pillar {
		only = cmp.Or(only, s.text("state_top_saltenv", ""))
	}
	if only != "" {
		return []string{only}
	}
	return envs
}

func distinct(names []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(names, func(name string) bool {
		again := seen[name]
		seen[name] = true
		return again
	})
}
