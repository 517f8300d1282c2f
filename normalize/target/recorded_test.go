package target_test

import (
	"cmp"
	"errors"
	"slices"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/salt/release"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/target/targettest"
	"github.com/saltgate/saltgate/normalize/value"
)

var minions, nodegroups = targettest.Fleet()

var recorded = target.Fleet{Minions: minions}

var newest = release.Newest.Targeting(nodegroups)

func settingsOf(t *testing.T, version string) target.Settings {
	t.Helper()
	r, err := release.Parse(version)
	if err != nil {
		t.Fatal(err)
	}
	return r.Targeting(nodegroups)
}

// withoutGroups gives the settings of a minion that gets a job.
func withoutGroups(settings target.Settings) target.Settings {
	settings.Nodegroups = nil
	return settings
}

func accepting(m *target.Matcher, fleet target.Fleet) (ids []string) {
	managed := fleet.ResourcesByMinion()
	for _, minion := range fleet.Minions {
		if answer, _ := m.Accepts(minion, managed[minion.ID]...); answer == target.Yes {
			ids = append(ids, minion.ID)
		}
	}
	return ids
}

// reached gives the minions that a job runs on, or none if the target is refused.
func reached(t *testing.T, spec target.Spec, fleet target.Fleet, settings target.Settings) []string {
	t.Helper()
	parsed, err := target.Parse(spec, settings)
	if err != nil {
		if !errors.Is(err, api.InvalidTarget) {
			t.Errorf("%q: %v is no api.InvalidTarget", spec, err)
		}
		return nil
	}
	selection, err := parsed.Select(fleet)
	if err != nil {
		t.Errorf("%q: %v", spec, err)
	}
	if published, _ := parsed.Published(fleet); !published {
		return nil
	}
	return selection.Matched
}

func TestRecordedTargets(t *testing.T) {
	for version, recording := range targettest.Recordings {
		t.Run(version, func(t *testing.T) { checkRecorded(t, targettest.Cases(recording), settingsOf(t, version)) })
	}
}

func checkRecorded(t *testing.T, cases []targettest.Case, settings target.Settings) {
	if len(cases) != 578 {
		t.Fatalf("%d cases were read", len(cases))
	}
	for _, c := range cases {
		t.Run(c.ID, func(t *testing.T) {
			if c.Blank { // A Spec cannot say this: what is empty in it takes the default.
				return
			}
			checkLenient(t, c, settings)
			if target.Spelling(c.Spec.Type) != c.Spec.Type {
				return
			}
			if got := reached(t, c.Spec, recorded, settings); !slices.Equal(got, c.Runs) {
				t.Errorf("%q reaches %q, want %q", c.Spec, got, c.Runs)
			}
		})
	}
}

func checkLenient(t *testing.T, c targettest.Case, settings target.Settings) {
	t.Helper()
	predicted, _ := target.Compile(c.Spec, settings).Predict(recorded)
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
	_, err = target.Compile(sent, withoutGroups(settings)).Accepts(minions[0])
	if errors.Is(err, target.ErrRaises) != c.Raises {
		t.Errorf("%q: the minion says %v", sent, err)
	}
	if got := accepting(target.Compile(sent, withoutGroups(settings)), recorded); !slices.Equal(got, c.Minion) {
		t.Errorf("%q is accepted by %q, want %q", sent, got, c.Minion)
	}
}

func TestEquivalentCompoundSelectsTheSame(t *testing.T) {
	checked := 0
	for _, c := range targettest.Cases(targettest.Newest) {
		parsed, err := target.Parse(c.Spec, newest)
		if err != nil || parsed.Normal.Compound == nil {
			continue
		}
		checked++
		compound := target.Spec{Tgt: *parsed.Normal.Compound, Type: target.Compound}
		got := reached(t, compound, recorded, withoutGroups(newest))
		want := reached(t, c.Spec, recorded, newest)
		if !slices.Equal(got, want) {
			t.Errorf("%s: %q reaches %q, and %q reaches %q", c.ID, compound.Tgt, got, c.Spec, want)
		}
	}
	if checked < 400 {
		t.Errorf("only %d targets have a compound form", checked)
	}
}
