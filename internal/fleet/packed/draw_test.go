package packed_test

import (
	"flag"
	"math"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/saltgate/saltgate/normalize/value"
)

// checkProperty draws the same cases in every run, unless -rapid.seed chooses others.
func checkProperty(t *testing.T, property func(*rapid.T)) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

// lookalikes are values that a careless encoding would take for one another.
var lookalikes = []any{
	nil, true, false, int64(0), int64(1), int64(-1), int64(math.MinInt64), uint64(math.MaxUint64), 1.0,
	math.Copysign(0, -1), math.NaN(),
	"", "1", "true", "a", "A", "ab", "b", "é<\"\n", "10.0.0.1", "::1", strings.Repeat("long", 100),
	[]byte{0xff}, time.Date(2020, 1, 2, 3, 4, 5, 6000, time.UTC),
}

var (
	anyScalar = rapid.OneOf(rapid.SampledFrom(lookalikes), rapid.SampledFrom(lookalikes),
		rapid.OneOf(rapid.Int64().AsAny(), rapid.Float64().AsAny(), rapid.String().AsAny()))
	anyKey = rapid.OneOf(anyScalar, anyScalar, rapid.SampledFrom([]any{[]any{"a"}, "ipv4", "ipv6"}))
)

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
		return anyScalar.Draw(t, "scalar")
	}
}

func drawMap(t *rapid.T, depth int) *value.Map {
	m := value.NewMap()
	for range rapid.IntRange(0, 2+depth*8).Draw(t, "keys") {
		m.Set(anyKey.Draw(t, "key"), drawValue(t, depth))
	}
	return m
}

// drawFleet gives the data of minions that have some of it in common.
func drawFleet(t *rapid.T) []*value.Map {
	kinds := []*value.Map{drawMap(t, 3), drawMap(t, 2), drawMap(t, 1)}
	fleet := rapid.SliceOfN(rapid.SampledFrom(kinds), 1, 20).Draw(t, "fleet")
	for i := range fleet {
		if rapid.Bool().Draw(t, "differs") {
			fleet[i] = fleet[i].Clone()
			fleet[i].Set(anyKey.Draw(t, "own key"), drawValue(t, 1))
		}
	}
	return fleet
}
