package top

import (
	"errors"
	"os"
	"testing"

	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/target/targettest"
	"github.com/saltgate/saltgate/normalize/value"
)

// tree is a file server: the text of each file, by environment and path.
type tree struct{ *value.Map }

func (t tree) Envs() ([]string, error) { return keys(t.Map), nil }

func (t tree) Paths(env string) ([]string, error) { return keys(t.Map.Map(env)), nil }

func (t tree) Render(file File) (any, error) {
	return Parse(file, []byte(t.Map.Map(file.Saltenv).Text(file.Path)), nil)
}

func keys(m *value.Map) (names []string) {
	for name := range m.Named() {
		names = append(names, name)
	}
	return names
}

// outcome gives a minion's states, or the failure, in the form of the recordings.
func outcome(t *testing.T, files Files, settings Settings, minion target.Minion) *value.Map {
	t.Helper()
	var matches []Match
	read, err := Read(files, settings)
	if err == nil {
		matches, err = read.Match(minion)
	}
	if failed, ok := errors.AsType[*Error](err); ok {
		return value.NewMap("error", string(failed.Failure))
	} else if err != nil {
		t.Fatal(err)
	}
	states := value.NewMap()
	for _, match := range matches {
		if !match.Certain {
			match.SLS += "?"
		}
		states.Set(match.Saltenv, append(states.List(match.Saltenv), match.SLS))
	}
	return states
}

func recordings(t *testing.T, name string) (cases []*value.Map) {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	parsed, err := value.ParseJSON(data)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range parsed.([]any) {
		cases = append(cases, c.(*value.Map))
	}
	return cases
}

func TestRecordedTops(t *testing.T) {
	minions, nodegroups := targettest.Fleet()
	for _, c := range recordings(t, "tops.json") {
		t.Run(c.Text("id"), func(t *testing.T) {
			opts := c.Map("opts").Clone()
			opts.Set("nodegroups", nodegroups)
			settings := Settings{Pillar: c.Text("kind") == "pillar", Opts: opts, Saltenv: opts.Text("saltenv")}
			files := tree{c.Map("files")}
			if c.Get("jinja") == true {
				if _, err := Read(files, settings); !errors.Is(err, ErrNeedsMinion) {
					t.Fatalf("got %v, want that the file needs a minion", err)
				}
				return
			}
			for _, minion := range minions {
				want := c.Map("result").Map(minion.ID).Clone()
				want.Delete("class")
				for _, env := range keys(want) {
					if !value.Truthy(want.Get(env)) {
						want.Delete(env) // A target without states leaves an empty list.
					}
				}
				if got := outcome(t, files, settings, minion); value.Repr(got) != value.Repr(want) {
					t.Errorf("%s: got %s, want %s", minion.ID, value.Repr(got), value.Repr(want))
				}
			}
		})
	}
}
