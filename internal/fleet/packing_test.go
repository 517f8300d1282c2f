package fleet

import (
	"context"
	"fmt"
	"log/slog"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/fleet/fleettest"
	"github.com/saltgate/saltgate/internal/fleet/packed"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

// invented is a source of keys and data for numbered hosts.
// Each release of their software brings a long text that they all have.
type invented struct {
	ring    *keyring
	sample  *value.Map
	release int
}

func newInvented() (*invented, *inventory) {
	s := &Service{
		opts: Options{Log: slog.New(slog.DiscardHandler)}, bus: &busState{},
		activity: &activity{minions: map[string]history{}, unsaved: map[string]bool{}},
	}
	source, inv := &invented{sample: value.NewMap()}, s.newInventory(location{})
	var flags []any
	for i := range 80 {
		source.sample.Set(fmt.Sprint("grain", i), fmt.Sprint("the same on all ", i))
		flags = append(flags, fmt.Sprint("flag", i))
	}
	source.sample.Set("cpu_flags", flags)
	inv.keys, inv.data = source, source
	return source, inv
}

func (f *invented) accept(from, to int) {
	var ids []string
	for n := from; n < to; n++ {
		ids = append(ids, fmt.Sprintf("%06d.example.com", n))
	}
	f.ring = f.ring.with(acceptedList, ids)
}

func (f *invented) host(id string) target.Minion {
	n, _ := strconv.Atoi(id[:6])
	return fleettest.Host(f.sample, id, n)
}

func (f *invented) load(_ context.Context, ids []string, keep func(entry)) error {
	for _, id := range ids {
		m := f.host(id)
		pillar, _ := m.Pillar.(*value.Map)
		pillar.Set("release", strings.Repeat(fmt.Sprint(f.release, " "), 20_000))
		keep(entry{id: id, data: dataOf(m.Grains, m.Pillar)})
	}
	return nil
}

func (f *invented) keys(context.Context) (*keyring, error)     { return f.ring, nil }
func (*invented) changed(string, version) bool                 { return false }
func (*invented) fingerprint(context.Context, []api.Key) error { return nil }
func (*invented) forget()                                      {}

// heapWith gives the size of the live heap once the inventory is up to date.
func heapWith(t *testing.T, inv *inventory) int {
	if _, err := inv.snapshot(t.Context()); err != nil {
		t.Fatal(err)
	}
	runtime.GC()
	runtime.GC() // Pools let go at the second.
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	runtime.KeepAlive(inv)
	return int(stats.HeapAlloc)
}

func TestAFurtherMinionTakesAboutAKilobyte(t *testing.T) {
	source, inv := newInvented()
	source.accept(0, 1000)
	before := heapWith(t, inv)
	source.accept(0, 3000)
	if each := (heapWith(t, inv) - before) / 2000; each > 1200 {
		t.Errorf("it takes %d bytes", each)
	}
}

func TestMemoryStaysFlatAsMinionsComeChangeAndGo(t *testing.T) {
	source, inv := newInvented()
	source.accept(0, 100)
	before := heapWith(t, inv)
	// Each release adds 60 KB or more to the table. One minion is replaced, four change, and the rest stay as they are.
	for source.release = 10; source.release < 210; source.release++ {
		ids := slices.Clone(source.ring.lists[acceptedList])
		ids[0] = fmt.Sprintf("000000.%d", source.release)
		source.ring = source.ring.with(acceptedList, ids)
		inv.mark(ids[1:5]...)
		if _, err := inv.snapshot(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	if grown := heapWith(t, inv) - before; grown > 2<<20 {
		t.Errorf("the heap has grown by %d bytes", grown)
	}
	for _, m := range inv.latest.Load().Minions {
		if got, want := packed.Plain(m.Grains), source.host(m.ID).Grains; !value.Equal(got, want) {
			t.Fatalf("%s has the grains %s", m.ID, value.JSON(got))
		}
	}
}
