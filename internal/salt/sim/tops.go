package sim

import (
	"github.com/saltgate/saltgate/normalize/top"
	"github.com/saltgate/saltgate/normalize/value"
)

// topFiles renders top files for one minion.
type topFiles struct {
	roots  roots
	minion facts
}

func (f topFiles) Envs() ([]string, error) { return f.roots.envs(), nil }

func (f topFiles) Paths(env string) ([]string, error) { return f.roots.list(env, "", false), nil }

func (f topFiles) Render(file top.File) (any, error) {
	text, _ := f.roots.read(file.Saltenv, file.Path)
	text, err := substitute(text, f.minion)
	if err != nil {
		return nil, err
	}
	return topTexts.parse(text, func(text []byte) (any, error) { return top.Parse(file, text, nil) })
}

func (f topFiles) match(settings top.Settings) ([]top.Match, error) {
	read, err := top.Read(f, settings)
	if err == nil {
		var matches []top.Match
		matches, err = read.Match(f.minion.target(), f.minion.resources...)
		if err == nil {
			return matches, nil
		}
	}
	return nil, raise(renderError, "%s", err)
}

// stateMatches gives what the state top files hold for a minion.
func (m *Master) stateMatches(saltenv string, minion facts) ([]top.Match, error) {
	return topFiles{m.fileRoots(), minion}.match(top.Settings{Opts: m.opts(), Saltenv: saltenv})
}

// compilePillar merges the SLS files that the pillar top files hold for a minion.
// As in Salt, what goes wrong is listed under _errors.
func (m *Master) compilePillar(minion facts) *value.Map {
	minion.pillar = value.NewMap()
	files := topFiles{roots{m.opts().Map("pillar_roots")}, minion}
	matches, err := files.match(top.Settings{Pillar: true, Opts: m.opts()})
	pillar := value.NewMap()
	var problems []any
	if err != nil {
		problems = append(problems, "Rendering Primary Top file failed, render error:\n"+err.Error())
	}
	for _, match := range matches {
		text, found := files.roots.readSLS(match.Saltenv, match.SLS)
		data, err := render(text, minion)
		switch {
		case !found && !match.Entry.IgnoreMissing:
			problems = append(problems,
				"Specified SLS '"+match.SLS+"' in environment '"+match.Saltenv+"' is not available on the salt master")
		case err != nil:
			problems = append(problems, "Rendering SLS '"+match.SLS+"' failed. Please see master log for details.")
		}
		values, _ := data.(*value.Map)
		mergeDeep(pillar, values)
	}
	if problems != nil {
		pillar.Set("_errors", problems)
	}
	return pillar
}

func mergeDeep(into, from *value.Map) {
	for key, v := range from.All() {
		old, wasMap := into.Get(key).(*value.Map)
		if inner, isMap := v.(*value.Map); isMap && wasMap {
			mergeDeep(old, inner)
		} else {
			into.Set(key, v)
		}
	}
}
