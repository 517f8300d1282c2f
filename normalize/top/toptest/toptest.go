// Package toptest holds Salt's recorded answers for top files, on the fleet of package targettest,
// and gives ours in the same form.
package toptest

import (
	_ "embed"
	"errors"

	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/top"
	"github.com/saltgate/saltgate/normalize/value"
)

//go:embed testdata/tops.json
var recorded []byte

// Cases gives the recordings. Each has an id, a kind (state or pillar), jinja, opts, files by
// environment and path, and a result by minion in the form of Outcome.
func Cases() (cases []*value.Map) {
	parsed, err := value.ParseJSON(recorded)
	if err != nil {
		panic(err)
	}
	for _, item := range parsed.([]any) {
		c := item.(*value.Map)
		for _, result := range c.Map("result").All() {
			tidy(result.(*value.Map))
		}
		cases = append(cases, c)
	}
	return cases
}

// tidy drops an exception's class, and the empty list that a target without states leaves.
func tidy(result *value.Map) {
	for _, name := range keys(result) {
		if name == "class" || !value.Truthy(result.Get(name)) {
			result.Delete(name)
		}
	}
}

// Outcome gives a minion's states by environment, or the failure under "error".
// A state that is not certain ends in a question mark.
func Outcome(files *value.Map, settings top.Settings, minion target.Minion) (*value.Map, error) {
	var matches []top.Match
	read, err := top.Read(tree{files}, settings)
	if err == nil {
		matches, err = read.Match(minion)
	}
	if failed, ok := errors.AsType[*top.Error](err); ok {
		return value.NewMap("error", string(failed.Failure)), nil
	}
	states := value.NewMap()
	for _, match := range matches {
		if !match.Certain {
			match.SLS += "?"
		}
		states.Set(match.Saltenv, append(states.List(match.Saltenv), match.SLS))
	}
	return states, err
}

// tree is a file server: the text of each file, by environment and path.
type tree struct{ files *value.Map }

func (t tree) Envs() ([]string, error) { return keys(t.files), nil }

func (t tree) Paths(env string) ([]string, error) { return keys(t.files.Map(env)), nil }

func (t tree) Render(file top.File) (any, error) {
	return top.Parse(file, []byte(t.files.Map(file.Saltenv).Text(file.Path)), nil)
}

func keys(m *value.Map) (names []string) {
	for name := range m.Named() {
		names = append(names, name)
	}
	return names
}
