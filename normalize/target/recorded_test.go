package target_test

import (
	"cmp"
	"errors"
	"slices"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/target/targettest"
	"github.com/saltgate/saltgate/normalize/value"
)

var minions, nodegroups = targettest.Fleet()

func accepting(m *target.Matcher, fleet []target.Minion) (ids []string) {
	for _, minion := range fleet {
		if answer, _ := m.Accepts(minion); answer == target.Yes {
			ids = append(ids, minion.ID)
		}
	}
	return ids
}

// reached gives the minions that a job runs on, or none if the target is refused.
func reached(t *testing.T, spec target.Spec, fleet []target.Minion, groups *value.Map) []string {
	t.Helper()
	parsed, err := target.Parse(spec, groups)
	if err != nil {
		if !errors.Is(err, api.InvalidTarget) {
			t.Errorf("%q: %v is no api.InvalidTarget", spec, err)
		}
		return nil
	}
	selection, err := parsed.Select(target.Fleet{Minions: fleet})
	if err != nil {
		t.Errorf("%q: %v", spec, err)
	}
	if published, _ := parsed.Published(target.Fleet{Minions: fleet}); !published {
		return nil
	}
	return selection.Matched
}

func TestRecordedTargets(t *testing.T) {
	cases := targettest.Cases()
	if len(cases) != 578 {
		t.Fatalf("%d cases were read", len(cases))
	}
	for _, c := range cases {
		t.Run(c.ID, func(t *testing.T) {
			if c.Blank { // A Spec cannot say this: what is empty in it takes the default.
				return
			}
			checkLenient(t, c)
			if target.Spelling(c.Spec.Type) != c.Spec.Type {
				return
			}
			if got := reached(t, c.Spec, minions, nodegroups); !slices.Equal(got, c.Runs) {
				t.Errorf("%q reaches %q, want %q", c.Spec, got, c.Runs)
			}
		})
	}
}

func checkLenient(t *testing.T, c targettest.Case) {
	t.Helper()
	predicted, _ := target.Compile(c.Spec, nodegroups).Predict(target.Fleet{Minions: minions})
	if !slices.Equal(predicted.Minions, c.Master) || !value.Equal(predicted.Missing, c.Missing) {
		t.Errorf("%q: the master predicts %q, want %q and %q", c.Spec, predicted, c.Master, c.Missing)
	}
	sent, err := target.Expand(c.Spec, nodegroups)
	if (err != nil) != c.Refused {
		t.Fatalf("%q: the client says %v", c.Spec, err)
	}
	if c.Refused {
		return
	}
	if !value.Equal(sent.Tgt, c.Sent.Tgt) || sent.Type != cmp.Or(c.Sent.Type, target.Glob) {
		t.Errorf("the client sends %q, want %q", sent, c.Sent)
	}
	if _, err := target.Compile(sent, nil).Accepts(minions[0]); errors.Is(err, target.ErrRaises) != c.Raises {
		t.Errorf("%q: the minion says %v", sent, err)
	}
	if got := accepting(target.Compile(sent, nil), minions); !slices.Equal(got, c.Minion) {
		t.Errorf("%q is accepted by %q, want %q", sent, got, c.Minion)
	}
}

func TestEquivalentCompoundSelectsTheSame(t *testing.T) {
	checked := 0
	for _, c := range targettest.Cases() {
		parsed, err := target.Parse(c.Spec, nodegroups)
		if err != nil || parsed.Normal.Compound == nil {
			continue
		}
		checked++
		compound := target.Spec{Tgt: *parsed.Normal.Compound, Type: target.Compound}
		if got, want := reached(t, compound, minions, nil), reached(t, c.Spec, minions, nodegroups); !slices.Equal(got, want) {
			t.Errorf("%s: %q reaches %q, and %q reaches %q", c.ID, compound.Tgt, got, c.Spec, want)
		}
	}
	if checked < 400 {
		t.Errorf("only %d targets have a compound form", checked)
	}
}
