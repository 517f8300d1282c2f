package packed_test

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/saltgate/saltgate/internal/fleet/packed"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/target/targettest"
	"github.com/saltgate/saltgate/normalize/value"
)

// lookalikes are values that a careless encoding would take for one another.
var lookalikes = []any{
	nil, true, false, int64(0), int64(1), int64(-1), int64(math.MinInt64), uint64(math.MaxUint64), 1.0, math.Copysign(0, -1), math.NaN(),
	"", "1", "true", "a", "ab", "b", "é<\"\n", strings.Repeat("long", 100), []byte{0xff}, time.Date(2020, 1, 2, 3, 4, 5, 6000, time.UTC),
}

func drawValue(t *rapid.T, depth int) any {
	switch rapid.IntRange(0, 3*min(depth, 1)).Draw(t, "kind") {
	case 1:
		items := make([]any, rapid.IntRange(0, 3).Draw(t, "items"))
		for i := range items {
			items[i] = drawValue(t, depth-1)
		}
		return items
	case 2:
		return drawMap(t, depth-1)
	default:
		return rapid.SampledFrom(lookalikes).Draw(t, "scalar")
	}
}

func drawMap(t *rapid.T, depth int) *value.Map {
	m := value.NewMap()
	for _, key := range rapid.SliceOfN(rapid.SampledFrom(append(lookalikes, []any{"a"})), 0, 1+depth*depth*6).Draw(t, "keys") {
		m.Set(key, drawValue(t, depth))
	}
	return m
}

func pack(t interface{ Fatal(...any) }, packer *packed.Packer, minion string, data target.Data) target.Data {
	data, err := packer.Pack(minion, value.Pack(packed.Plain(data)))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// readsAs compares msgpack, which keeps the order of keys and the sign of a zero.
func readsAs(got, want any) bool {
	if !bytes.Equal(value.Pack(packed.Plain(got)), value.Pack(want)) || !bytes.Equal(packed.AppendJSON(nil, got), value.JSON(want)) {
		return false
	}
	data, _ := got.(target.Data)
	m, isMap := want.(*value.Map)
	if !isMap {
		return true
	}
	for key, v := range data.All() {
		if found, ok := data.Lookup(key); !ok || !readsAs(found, m.Get(key)) || !value.Equal(packed.Plain(v), m.Get(key)) {
			return false
		}
	}
	_, invented := data.Lookup("absent")
	return data.Len() == m.Len() && !invented
}

func TestPackedDataReadsAsTheOriginal(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		kinds := []*value.Map{drawMap(t, 2), drawMap(t, 2), drawMap(t, 1)}
		packer, keys := packed.NewPacker(), map[string]int{}
		var originals []*value.Map
		var fleet []target.Data
		for i, m := range rapid.SliceOfN(rapid.SampledFrom(kinds), 1, 20).Draw(t, "fleet") {
			originals, fleet = append(originals, m), append(fleet, pack(t, packer, fmt.Sprint(i), m))
			for key := range m.All() {
				keys[value.KeyText(key)]++
			}
		}
		for i, want := range originals {
			if !readsAs(fleet[i], want) || !readsAs(pack(t, packed.NewPacker(), "again", fleet[i]), want) {
				t.Fatalf("minion %d has %s, want %s", i, value.Repr(packed.Plain(fleet[i])), value.Repr(want))
			}
		}
		if got := packed.CountKeys(slices.Values(fleet)); !maps.Equal(got, keys) {
			t.Fatalf("the keys are counted as %v, want %v", got, keys)
		}
	})
}

func TestDataLargerThanTheMemoryOfSightingsIsShared(t *testing.T) {
	large := value.NewMap()
	for i := range 40_000 {
		large.Append(fmt.Sprint("key", i), fmt.Sprint("value", i))
	}
	packer := packed.NewPacker()
	var fleet []target.Data
	for i := range 8 {
		fleet = append(fleet, pack(t, packer, fmt.Sprint(i), large))
	}
	if !readsAs(fleet[0], large) || !readsAs(fleet[3], large) || !readsAs(fleet[7], large) {
		t.Error("the data has changed")
	}
	if fleet[6] != fleet[7] {
		t.Error("the last two minions have a copy each")
	}
}

func TestRecordedTargetsMatchPackedData(t *testing.T) {
	plain, nodegroups := targettest.Fleet()
	shared := packed.NewPacker()
	var fleets [3][]target.Minion // With nothing shared, with what these minions share, and with more.
	for _, m := range plain {
		for i, packer := range []*packed.Packer{packed.NewPacker(), shared, shared} {
			owner := fmt.Sprint(m.ID, i)
			fleets[i] = append(fleets[i], target.Minion{ID: m.ID, Cached: m.Cached, Grains: pack(t, packer, owner, m.Grains), Pillar: pack(t, packer, owner, m.Pillar)})
		}
	}
	specs := []target.Spec{{Tgt: "*:*:10.*", Type: target.Grain}, {Tgt: "*:prod", Type: target.Pillar}}
	for _, c := range targettest.Cases() {
		specs = append(specs, c.Spec)
	}
	for _, spec := range specs {
		matcher := target.Compile(spec, nodegroups)
		for i := range plain {
			want, _ := matcher.Accepts(plain[i])
			for _, fleet := range fleets {
				if got, _ := matcher.Accepts(fleet[i]); got != want {
					t.Errorf("%q on %s gives %v, want %v", spec, plain[i].ID, got, want)
				}
			}
		}
	}
}

func TestAnAddressIsFoundAmongTheKeysOfAPackedGrain(t *testing.T) {
	grains := pack(t, packed.NewPacker(), "web1", value.NewMap("ipv4", value.NewMap("10.0.0.1", "eth0")))
	if got, _ := target.Compile(target.Spec{Tgt: "10.0.0.1", Type: target.IPCIDR}, nil).Accepts(target.Minion{Grains: grains}); got != target.Yes {
		t.Errorf("got %v", got)
	}
}

// FuzzPack holds that Pack takes what value.Unpack takes, and reads it alike, whether or not it is shared.
func FuzzPack(f *testing.F) {
	f.Add(value.Pack(value.NewMap("all", lookalikes, "inner", value.NewMap(int64(1), "a"))))
	for _, raw := range []string{
		"\x82\xa1a\x01\xc4\x01a\x02", "\x81\xa1a\xcf\x00\x00\x00\x00\x00\x00\x00\x01", "\x81\xa1a\xd4\x4f\x80", "\x81\xa1a\xca\x3f\xc0\x00\x00",
		"\x80\x00", "\x90", "\x81\xa1a\xdb\xff\xff\xff\xff", "\xdf\xff\xff\xff\xff", "\x81\xa1a" + strings.Repeat("\x91", 2000) + "\x00",
	} {
		f.Add([]byte(raw))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		want, err := value.Unpack(raw)
		_, isMap := want.(*value.Map)
		packer := packed.NewPacker()
		for minion := range 5 {
			got, packErr := packer.Pack(fmt.Sprint(minion), raw)
			if (packErr == nil) != (isMap && err == nil) || packErr == nil && !readsAs(got, want) {
				t.Fatalf("got %s, %v; want %s, %v", value.Repr(packed.Plain(got)), packErr, value.Repr(want), err)
			}
		}
	})
}
