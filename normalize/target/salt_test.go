//go:build salt

package target_test

import (
	"bytes"
	"cmp"
	"errors"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

const generatedTargets = 8000

// askSalt puts each target through Salt's client, master and minion code, with no daemon.
const askSalt = `
import functools, importlib, logging, os, sys, types, warnings
import salt.cache, salt.client, salt.config, salt.minion, salt.payload, salt.utils.minions
logging.disable(logging.CRITICAL)
warnings.simplefilter("ignore")
asked = salt.payload.loads(sys.stdin.buffer.read())
opts = dict(salt.config.DEFAULT_MASTER_OPTS, pki_dir=sys.argv[1], cachedir=sys.argv[1] + "/cache", nodegroups=asked["nodegroups"])
os.mkdir(sys.argv[1] + "/minions")
master = salt.utils.minions.CkMinions(opts)
names = "compound glob grain grain_pcre ipcidr list pcre pillar pillar_exact pillar_pcre".split()
modules = {name + "_match.match": importlib.import_module(f"salt.matchers.{name}_match") for name in names}
modules["compound_match.match"].__context__ = {"matchers": {name: module.match for name, module in modules.items()}}
minions = {}
for m in asked["minions"]:
    open(sys.argv[1] + "/minions/" + m["id"], "w").close()
    if m["cached"]:
        master.cache.store("minions/" + m["id"], "data", {"grains": m["grains"], "pillar": m["pillar"]})
    minions[m["id"]] = types.SimpleNamespace(matchers={name: functools.partial(module.match, opts=m) for name, module in modules.items()})
master.cache.fetch = functools.cache(master.cache.fetch)
client = salt.client.LocalClient.__new__(salt.client.LocalClient)
client.opts, client.key, client.salt_user, client.event = opts, "", "", None

def predict(tgt, tgt_type, delimiter):
    return sorted(set(master.check_minions(tgt, tgt_type, delimiter)["minions"]))

def answer(tgt, tgt_type, delimiter):
    found = {"master": predict(tgt, tgt_type, delimiter), "minion": [], "runs": [], "raises": False}
    try:
        load = dict(client._prep_pub(tgt, "test.ping", [], tgt_type, "", "", 5), delimiter=delimiter)
    except Exception:
        return found
    found["sent"] = load["tgt"]
    try:
        found["minion"] = sorted(id for id, minion in minions.items() if salt.minion.Minion._target_load(minion, load))
    except Exception:
        found["raises"] = True
    if predict(load["tgt"], load["tgt_type"], delimiter):
        found["runs"] = found["minion"]
    return found

sys.stdout.buffer.write(salt.payload.dumps([answer(*target) for target in asked["targets"]]))
`

// oddMinion has what the recorded fleet lacks: keys that are not strings, and a comma in its id.
func oddMinion() target.Minion {
	data := value.NewMap(
		"ports", value.NewMap(int64(80), "http", true, "on", nil, "none", 2.5, "half", "443", value.NewMap(int64(1), "one")),
		"mixed", []any{value.NewMap(int64(1), "keyed"), "second", []any{"inner", int64(3)}, value.NewMap("0", "text")},
		"ipv6", []any{"fe80::1%eth0"}, "ΟΔΟΣ", "ΟΔΟΣ", "empty", value.NewMap(), "big", 1e20,
	)
	return target.Minion{ID: "zz,web1", Grains: data, Pillar: data, Cached: true}
}

func TestGeneratedTargetsAgreeWithSalt(t *testing.T) {
	fleet := append(slices.Clone(minions), oddMinion())
	slices.SortFunc(fleet, func(a, b target.Minion) int { return cmp.Compare(a.ID, b.ID) })
	g := generator{rand.New(rand.NewPCG(6, 2)), append(slices.Repeat([]target.Minion{oddMinion()}, 8), fleet...)}
	var specs []target.Spec
	var targets, known []any
	for range generatedTargets {
		spec := g.target()
		specs, targets = append(specs, spec), append(targets, []any{spec.Tgt, spec.Type, cmp.Or(spec.Delimiter, ":")})
	}
	for _, m := range fleet {
		known = append(known, value.NewMap("id", m.ID, "cached", m.Cached, "grains", m.Grains, "pillar", m.Pillar))
	}
	python := lab.SaltPython(t.Context(), "-c", askSalt, t.TempDir())
	python.Stdin, python.Stderr = bytes.NewReader(value.Pack(value.NewMap("nodegroups", nodegroups, "minions", known, "targets", targets))), os.Stderr
	printed, err := python.Output()
	lab.Check(t, err)
	decoded, err := value.Unpack(printed)
	lab.Check(t, err)
	answers, _ := decoded.([]any)

	ran, wrong := 0, 0
	for i, spec := range specs {
		want, _ := answers[i].(*value.Map)
		ran += min(1, len(want.List("runs")))
		for key, got := range ourAnswer(t, spec, fleet).All() {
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

func ourAnswer(t *testing.T, spec target.Spec, fleet []target.Minion) *value.Map {
	t.Helper()
	predicted, _ := target.Compile(spec, nodegroups).Predict(target.Fleet{Minions: fleet})
	answer := value.NewMap("master", predicted.Minions, "runs", reached(t, spec, fleet, nodegroups), "sent", nil)
	if sent, err := target.Expand(spec, nodegroups); err == nil {
		onMinion := target.Compile(sent, nil)
		_, err := onMinion.Accepts(fleet[0])
		answer.Set("sent", sent.Tgt)
		answer.Set("minion", accepting(onMinion, fleet))
		answer.Set("raises", errors.Is(err, target.ErrRaises))
	}
	return answer
}
