package packed_test

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/saltgate/saltgate/internal/fleet/fleettest"
	"github.com/saltgate/saltgate/internal/fleet/packed"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

func pack(t interface{ Fatal(...any) }, packer *packed.Packer, minion string, data target.Data) target.Data {
	data, err := packer.Pack(minion, value.Pack(packed.Plain(data)))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// readsAs compares msgpack, which keeps the order of keys and the sign of a zero.
func readsAs(got, want any) bool {
	if !bytes.Equal(value.Pack(packed.Plain(got)), value.Pack(want)) ||
		!bytes.Equal(packed.AppendJSON(nil, got), value.JSON(want)) {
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
	checkProperty(t, func(t *rapid.T) {
		originals, packer, keys := drawFleet(t), packed.NewPacker(), map[string]int{}
		var fleet []target.Data
		for i, m := range originals {
			fleet = append(fleet, pack(t, packer, fmt.Sprint(i), m))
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

func TestPackedDataCanBeReadWhileMoreIsPacked(t *testing.T) {
	packer := packed.NewPacker()
	var readers sync.WaitGroup
	for n := range 300 {
		want := fleettest.Host(nil, fmt.Sprint("web", n), n).Grains
		got := pack(t, packer, fmt.Sprint(n), want)
		readers.Go(func() {
			if !readsAs(got, want) {
				t.Errorf("minion %d has %s", n, packed.AppendJSON(nil, got))
			}
		})
	}
	readers.Wait()
}

// FuzzPack holds that Pack takes what value.Unpack takes, and reads it alike, whether or not it is shared.
func FuzzPack(f *testing.F) {
	f.Add(value.Pack(value.NewMap("all", lookalikes, "inner", value.NewMap(int64(1), "a"))))
	for _, raw := range []string{
		"\x82\xa1a\x01\xc4\x01a\x02", "\x81\xa1a\xcf\x00\x00\x00\x00\x00\x00\x00\x01", "\x81\xa1a\xd4\x4f\x80",
		"\x81\xa1a\xca\x3f\xc0\x00\x00",
		"\x80\x00", "\x90", "\x81\xa1a\xdb\xff\xff\xff\xff", "\xdf\xff\xff\xff\xff",
		"\x81\xa1a" + strings.Repeat("\x91", 2000) + "\x00",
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
