package packed_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/saltgate/saltgate/internal/fleet/packed"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/target/targettest"
	"github.com/saltgate/saltgate/normalize/value"
)

// An outcome is what the master and each minion make of a target.
type outcome struct {
	predicted target.Prediction
	accepted  map[string]target.Match
}

func outcomeOf(matcher *target.Matcher, minions []target.Minion) outcome {
	o := outcome{accepted: map[string]target.Match{}}
	o.predicted, _ = matcher.Predict(target.Fleet{Minions: minions})
	for _, m := range minions {
		o.accepted[m.ID], _ = matcher.Accepts(m)
	}
	return o
}

// packings gives a fleet with nothing shared, with what its minions have in common shared, and with everything shared.
func packings(t interface{ Fatal(...any) }, plain []target.Minion) [][]target.Minion {
	shared := packed.NewPacker()
	var fleets [5][]target.Minion
	for round := range fleets {
		for _, m := range plain {
			packer, owner := shared, fmt.Sprint(m.ID, round)
			if round == 0 {
				packer = packed.NewPacker()
			}
			m.Grains, m.Pillar = pack(t, packer, owner, m.Grains), pack(t, packer, owner, m.Pillar)
			fleets[round] = append(fleets[round], m)
		}
	}
	return [][]target.Minion{fleets[0], fleets[1], fleets[4]}
}

func TestRecordedTargetsMatchPackedData(t *testing.T) {
	plain, nodegroups := targettest.Fleet()
	fleets := packings(t, plain)
	for _, c := range targettest.Cases(targettest.Newest) {
		matcher := target.Compile(c.Spec, target.Settings{Nodegroups: nodegroups})
		want := outcomeOf(matcher, plain)
		for _, fleet := range fleets {
			if got := outcomeOf(matcher, fleet); !reflect.DeepEqual(got, want) {
				t.Errorf("%q gives %v, want %v", c.Spec, got, want)
			}
		}
	}
}

// drawPath walks down into a value, and gives the keys on the way, or stars for them, and the text of where it ends.
func drawPath(t *rapid.T, at any) []string {
	var steps []value.Entry
	if m, isMap := at.(*value.Map); isMap {
		steps = m.Entries()
	}
	items, _ := at.([]any)
	for i, item := range items {
		steps = append(steps, value.Entry{Key: i, Value: item})
	}
	if len(steps) == 0 || rapid.IntRange(0, 7).Draw(t, "stop") == 7 {
		patterns := []string{value.Str(at), strings.ToUpper(value.Str(at)), "*", "?*", "other"}
		return []string{rapid.SampledFrom(patterns).Draw(t, "pattern")}
	}
	step := rapid.SampledFrom(steps).Draw(t, "step")
	key := []string{value.Str(step.Key)}
	return append(rapid.SampledFrom([][]string{key, key, {"*"}, nil}).Draw(t, "key"), drawPath(t, step.Value)...)
}

func TestAnyPackedDataMatchesAsTheOriginal(t *testing.T) {
	types := rapid.SampledFrom([]string{target.Grain, target.Pillar, target.PillarExact, target.GrainPCRE})
	answers := map[target.Match]int{}
	checkProperty(t, func(t *rapid.T) {
		var plain []target.Minion
		for i, data := range drawFleet(t) {
			plain = append(plain, target.Minion{ID: fmt.Sprint("m", i), Cached: true, Grains: data, Pillar: data})
		}
		specs := []target.Spec{
			{Tgt: "10.0.0.1", Type: target.IPCIDR}, {Tgt: "10.0.0.0/8", Type: target.IPCIDR},
			{Tgt: "::/64", Type: target.IPCIDR},
		}
		for range 20 {
			path := drawPath(t, plain[rapid.IntRange(0, len(plain)-1).Draw(t, "minion")].Grains)
			specs = append(specs, target.Spec{Tgt: strings.Join(path, ":"), Type: types.Draw(t, "type")})
		}
		fleets := packings(t, plain)
		for _, spec := range specs {
			matcher := target.Compile(spec, target.Settings{})
			want := outcomeOf(matcher, plain)
			answers[want.accepted["m0"]]++
			for _, fleet := range fleets {
				if got := outcomeOf(matcher, fleet); !reflect.DeepEqual(got, want) {
					t.Fatalf("%q gives %v, want %v", spec, got, want)
				}
			}
		}
	})
	if answers[target.Yes] < 100 || answers[target.No] < 100 || answers[target.Undetermined] == 0 {
		t.Errorf("the targets were too much alike to show anything: %v", answers)
	}
}

func TestAnAddressIsFoundAmongTheKeysOfAPackedGrain(t *testing.T) {
	grains := pack(t, packed.NewPacker(), "web1", value.NewMap("ipv4", value.NewMap("10.0.0.1", "eth0")))
	matcher := target.Compile(target.Spec{Tgt: "10.0.0.1", Type: target.IPCIDR}, target.Settings{})
	got, _ := matcher.Accepts(target.Minion{Grains: grains})
	if got != target.Yes {
		t.Errorf("got %v", got)
	}
}
