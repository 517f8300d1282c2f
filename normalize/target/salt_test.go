//go:build salt

package target_test

import (
	"bytes"
	"cmp"
	"errors"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/internal/platform/testkit"
	"github.com/saltgate/saltgate/internal/salt/salttest"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

const generatedTargets = 8000

// oddMinion has what the recorded fleet lacks: keys that are not strings, and a comma in its id.
func oddMinion() target.Minion {
	data := value.NewMap(
		"ports", value.NewMap(int64(80), "http", true, "on", nil, "none", 2.5, "half",
			"443", value.NewMap(int64(1), "one")),
		"mixed", []any{value.NewMap(int64(1), "keyed"), "second", []any{"inner", int64(3)}, value.NewMap("0", "text")},
		"ipv6", []any{"fe80::1%eth0"}, "ΟΔΟΣ", "ΟΔΟΣ", "empty", value.NewMap(), "big", 1e20,
	)
	return target.Minion{ID: "zz,web1", Grains: data, Pillar: data, Cached: true}
}

// oddResources has an id under two types, an id that a minion has too, a resource without grains,
// and one whose minion has no key.
func oddResources() []target.Resource {
	resource := func(id, resourceType, minion string, grains ...any) target.Resource {
		if len(grains) > 0 {
			grains = append(grains, "resource_id", id)
		}
		return target.Resource{ID: id, Type: resourceType, Minion: minion, Grains: value.NewMap(grains...)}
	}
	return []target.Resource{
		resource("Switch-2", "ssh", "web1", "os", "Junos", "ports", value.NewMap("ge0", "up")),
		resource("bare", "dummy", "web1"),
		resource("db2", "vm", "web2", "os", "Rocky"),
		resource("orphan", "ssh", "gone", "os", "Junos"),
		resource("switch-1", "ssh", "db1", "os", "Ubuntu", "roles", []any{"web", "edge"}),
		resource("twice", "ssh", "db1", "os", "Junos"),
		resource("twice", "vm", "web2", "os", "Ubuntu"),
		resource("web-vm", "vm", "db1", "os", "Debian"),
	}
}

func askSalt(t *testing.T, fleet target.Fleet, specs []target.Spec) []any {
	t.Helper()
	var targets, known []any
	for _, spec := range specs {
		targets = append(targets, []any{spec.Tgt, spec.Type, cmp.Or(spec.Delimiter, ":")})
	}
	for _, m := range fleet.Minions {
		known = append(known, value.NewMap("id", m.ID, "cached", m.Cached, "grains", m.Grains, "pillar", m.Pillar))
	}
	resources := []any{}
	for _, r := range fleet.Resources {
		resources = append(resources, value.NewMap("id", r.ID, "type", r.Type, "minion", r.Minion, "grains", r.Grains))
	}
	asked := value.NewMap("nodegroups", nodegroups, "minions", known, "resources", resources, "targets", targets)
	python := salttest.Python(t.Context(), "testdata/ask_salt.py", t.TempDir())
	python.Stdin = bytes.NewReader(value.Pack(asked))
	python.Stderr = os.Stderr
	printed, err := python.Output()
	testkit.Check(t, err)
	decoded, err := value.Unpack(printed)
	testkit.Check(t, err)
	answers, _ := decoded.([]any)
	return answers
}

func TestGeneratedTargetsAgreeWithSalt(t *testing.T) {
	settings := salttest.Release().Targeting(nodegroups)
	fleet := target.Fleet{Minions: append(slices.Clone(minions), oddMinion())}
	slices.SortFunc(fleet.Minions, func(a, b target.Minion) int { return cmp.Compare(a.ID, b.ID) })
	if !settings.Rules.NoResources {
		fleet.Resources = oddResources()
	}
	g := generator{
		rand.New(rand.NewPCG(6, 2)), append(slices.Repeat([]target.Minion{oddMinion()}, 8), fleet.Minions...),
	}
	for _, r := range slices.Repeat(oddResources(), 3) {
		g.fleet = append(g.fleet, target.Minion{ID: r.ID, Grains: r.Grains, Pillar: r.Grains})
	}
	specs := make([]target.Spec, generatedTargets)
	for i := range specs {
		specs[i] = g.target()
	}
	answers := askSalt(t, fleet, specs)

	ran, wrong := 0, 0
	for i, spec := range specs {
		want, _ := answers[i].(*value.Map)
		ran += min(1, len(want.List("runs")))
		for key, got := range ourAnswer(t, spec, fleet, settings).All() {
			if !value.Equal(got, want.Get(key)) {
				t.Errorf("%q: %s is %.200s, and in Salt %.200s", spec, key, value.Repr(got), value.Repr(want.Get(key)))
				wrong++
			}
		}
		if wrong > 20 {
			t.FailNow()
		}
	}
	if ran < generatedTargets/3 {
		t.Errorf("only %d of the targets ran on any minion", ran)
	}
}

func ourAnswer(t *testing.T, spec target.Spec, fleet target.Fleet, settings target.Settings) *value.Map {
	t.Helper()
	predicted, _ := target.Compile(spec, settings).Predict(fleet)
	runs := reached(t, spec, fleet, settings)
	slices.Sort(predicted.Minions)
	slices.Sort(runs)
	answer := value.NewMap("master", predicted.Minions, "runs", runs, "sent", nil)
	if sent, err := target.Expand(spec, nodegroups); err == nil {
		onMinion := target.Compile(sent, withoutGroups(settings))
		_, err := onMinion.Accepts(fleet.Minions[0])
		answer.Set("sent", sent.Tgt)
		answer.Set("minion", accepting(onMinion, fleet))
		answer.Set("raises", errors.Is(err, target.ErrRaises))
		_, err = target.Parse(spec, settings)
		if err != nil && slices.Contains(strings.Fields(value.Str(sent.Tgt)), "N@") {
			answer.Delete("runs") // Parse refuses a syntax error that the master may escape by dropping that word.
		}
	}
	return answer
}
