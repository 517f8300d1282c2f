package top

import (
	"slices"

	"github.com/saltgate/saltgate/normalize/value"
)

// merged is the sections of all top files, in the order in which each first got a target.
type merged struct {
	sections []*section
	byEnv    value.Map
	// combine joins the lists of a target that is given again. Without it the later list wins.
	combine func(earlier, later any) any
}

// section is one environment's targets. Both maps are keyed by the target as YAML read it.
type section struct {
	env          any
	lists, files value.Map
}

// merge applies top_file_merging_strategy. Pillar top files have none: every section counts.
func (r *reader) merge(sources []source) (*merged, error) {
	m := &merged{}
	switch strategy := r.text("top_file_merging_strategy", "merge"); {
	case r.Pillar:
		return m, m.addAll(sources, func(source, any) bool { return true })
	case strategy == "merge_all":
		m.combine = combineLists
		return m, m.addAll(sources, func(source, any) bool { return true })
	case strategy == "same":
		return m, m.addSame(sources, r.text("default_top", "base"))
	}
	// The base top file may speak for any environment. Another speaks for its own, unless base has.
	if err := m.addAll(sources, func(s source, _ any) bool { return s.Saltenv == "base" }); err != nil {
		return nil, err
	}
	isOwnAndNew := func(s source, env any) bool { return s.Saltenv != "base" && env == s.Saltenv && !m.byEnv.Has(env) }
	return m, m.addAll(sources, isOwnAndNew)
}

// addSame takes each environment's section from its own files. One that has none takes it from
// those of default_top.
func (m *merged) addSame(sources []source, fallback string) error {
	var envs []string
	for _, s := range sources {
		envs = append(envs, s.Saltenv)
	}
	for _, own := range distinct(envs) {
		owner := own
		if !slices.ContainsFunc(sources, func(s source) bool { return s.Saltenv == own && s.data.Len() > 0 }) {
			owner = fallback
		}
		isOwners := func(s source, env any) bool { return s.Saltenv == owner && env == own }
		if err := m.addAll(sources, isOwners); err != nil {
			return err
		}
	}
	return nil
}

func (m *merged) addAll(sources []source, counts func(s source, env any) bool) error {
	for _, s := range sources {
		for env, targets := range s.data.All() {
			if env == includeKey || !counts(s, env) {
				continue
			}
			if err := m.add(s.File, env, targets); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m *merged) add(file File, env, body any) error {
	targets, isMap := body.(*value.Map)
	if items, ok := value.Iterate(body); !isMap && (!ok || len(items) > 0) {
		return file.fails(Unrenderable, "the environment %s has no targets: %s", value.Str(env), sectionAdvice(body))
	}
	for tgt, list := range targets.All() {
		s := m.section(env)
		if earlier, again := s.lists.Lookup(tgt); again && m.combine != nil {
			list = m.combine(earlier, list)
		}
		s.lists.Set(tgt, list)
		s.files.Set(tgt, file)
	}
	return nil
}

// sectionAdvice says how to mend an environment that has something other than a map under it.
func sectionAdvice(body any) string {
	if body == nil {
		return "indent them under it, or remove it"
	}
	return "write them without dashes, each with a colon; if this is a target, indent it under `base:`"
}

func (m *merged) section(env any) *section {
	s, ok := m.byEnv.Get(env).(*section)
	if !ok {
		s = &section{env: env}
		m.byEnv.Append(env, s)
		m.sections = append(m.sections, s)
	}
	return s
}

// combineLists keeps the states of both lists, and of all their other items only the last.
func combineLists(earlier, later any) any {
	var option, states []any
	for i, list := range []any{earlier, later} {
		items, _ := value.Iterate(list)
		before := states
		for _, item := range items {
			if m, ok := item.(*value.Map); ok && m.Len() > 0 {
				option = []any{m}
			} else if name, ok := item.(string); ok && (i == 0 || !slices.Contains(before, any(name))) {
				states = append(states, name)
			}
		}
	}
	return slices.Concat([]any{}, option, states)
}
