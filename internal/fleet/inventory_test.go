package fleet_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/fleet/fleettest"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

func TestKeysAreSeenAtOnceAndDataWhenItChanges(t *testing.T) {
	h := newHarness(t, "")
	h.expect("admin", "G@os:Debian", "web1 web2 / new1 /")

	check(t, h.Accept(minion("web3", "Debian", "dev")))
	check(t, os.Remove(h.KeyPath("minions", "web1")))
	h.expect("admin", "G@os:Debian", "web2 web3 / new1 /")

	check(t, h.Cache(minion("web2", "Rocky", "dev")))
	h.Event(refreshed("web2"))
	h.expect("admin", "G@os:Debian", "web3 / new1 /")

	check(t, h.Cache(minion("new1", "Debian", "dev")))
	check(t, os.Remove(h.grainsPath("db1")))
	h.eventually("G@os:Debian", "new1 web3 / db1 /")
	if calls := h.asked(); calls != nil {
		t.Errorf("the master was asked %q", calls)
	}
}

func TestTheBusAloneTellsOfWhatSaltDoesToAFolderThatIsNotWatched(t *testing.T) {
	h := newHarness(t, "")
	h.stop() // Nothing watches the files.
	h.expect("admin", "G@os:Debian", "web1 web2 / new1 /")

	check(t, h.Cache(minion("db1", "Debian", "dev")))
	h.Event(link.Event{Tag: "minion/refresh/db1", Data: value.NewMap("comment", "Minion data cache refresh")})
	h.expect("admin", "G@os:Debian", "db1 web1 web2 / new1 /")

	check(t, os.Remove(h.grainsPath("web1")))
	h.Event(link.Event{Tag: "salt/run/1/ret", Data: value.NewMap("fun", "runner.cache.clear_all")})
	h.expect("admin", "G@os:Debian", "db1 web2 / new1 web1 /")
}

func TestReadsNeverLagBehindAnAnnouncedChange(t *testing.T) {
	h := newHarness(t, "")
	var writers sync.WaitGroup
	for _, id := range []string{"db1", "web1", "web2"} {
		writers.Go(func() {
			for i := range 50 {
				check(t, h.Cache(minion(id, fmt.Sprint(i), "dev")))
				h.Event(refreshed(id))
				h.expect("admin", fmt.Sprintf("%s and G@os:%d", id, i), id+" / /")
			}
		})
	}
	writers.Wait()
}

func TestUndecodableDataMakesOneMinionUndetermined(t *testing.T) {
	whole := value.Pack(value.NewMap("os", "Debian"))
	for name, content := range map[string][]byte{
		"empty": nil, "garbage": {0xc1}, "cut short": whole[:len(whole)-2], "a list": {0x90},
		"text": value.Pack("x"), "a huge claim": {0xdf, 0xff, 0xff, 0xff, 0xff},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHarness(t, "")
			check(t, fleettest.Write(h.grainsPath("web1"), content))
			h.Event(refreshed("web1"))
			h.expect("admin", "G@os:Debian", "web2 / new1 web1 /")
			h.expect("admin", "web*", "web1 web2 / /")
		})
	}
}

func TestSharingKeepsValuesThatOnlyLookAlike(t *testing.T) {
	h := newHarness(t, "")
	grains := []string{
		`{"v":2}`, `{"v":2.0}`, `{"v":"2"}`, `{"v":{"a":1,"b":2}}`, `{"v":{"b":2,"a":1}}`, `{"v":["a",1,"b",2]}`,
		`{"v":[]}`, `{"v":{}}`,
	}
	for i, text := range grains {
		parsed, _ := value.ParseJSON([]byte(text))
		data, _ := parsed.(*value.Map)
		check(t, h.Accept(target.Minion{ID: fmt.Sprint(i), Cached: true, Grains: data}))
	}
	for i, want := range grains {
		got, err := h.Minion(t.Context(), h.as("admin"), fmt.Sprint(i), nil)
		check(t, err)
		expectJSON(t, got.Grains, want)
	}
}

func TestSettingsAreFollowed(t *testing.T) {
	h := newHarness(t, "")
	h.expect("admin", "G@os:Rocky", "db1 / new1 /")
	h.config.Set(h.parse("minion_data_cache: false"))
	h.expect("admin", "not G@os:Rocky", "/ /") // This master then publishes no compound.
	h.config.SetRelease(older)
	h.expect("admin", "not G@os:Rocky", "/ db1 new1 web1 web2 /")
}

// serveGrains answers as a master whose events hold the grains of two minions, and whose cache fails on bad1.
func (h *harness) serveGrains(os *string) {
	h.answer = func(call link.Call) (any, error) {
		if call.Kwarg.Text("tgt_type") != target.List {
			return value.NewMap("web1", "VALUE_TRIMMED", "new1", value.NewMap()), nil
		}
		ids, found := value.Strings(call.Kwarg.Get("tgt")), value.NewMap()
		if slices.Contains(ids, "bad1") {
			return nil, api.MasterError.Errorf("cannot unpack")
		}
		for _, id := range ids {
			found.Set(id, value.NewMap("os", *os))
			if len(ids) > 2 {
				found.Set(id, value.NewMap("os", "VALUE_TRIMMED"))
			}
		}
		found.Set("new1", value.NewMap())
		return found, nil
	}
}

func TestOtherCachesAreReadThroughTheMasterOnlyWhenNeeded(t *testing.T) {
	h, system := newHarness(t, "cache: redis"), "Debian"
	if _, err := h.Preview(t.Context(), h.as("admin"), compound("*")); !errors.Is(err, api.MasterUnavailable) {
		t.Fatalf("with the master down: %v", err)
	}
	h.serveGrains(&system)
	check(t, h.Accept(target.Minion{ID: "bad1"}))
	h.expect("admin", "G@os:Debian", "db1 web1 web2 / bad1 new1 /")
	h.asked()

	system = "Rocky"
	h.expect("admin", "G@os:Debian", "db1 web1 web2 / bad1 new1 /")
	h.Event(refreshed("web2"))
	if calls := h.asked(); calls != nil {
		t.Errorf("with no change read, the master was asked %q", calls)
	}
	h.expect("admin", "G@os:Debian", "db1 web1 / bad1 new1 /")
	expectJSON(t, h.asked(), `["cache.grains {\"tgt\":[\"web2\"],\"tgt_type\":\"list\",\"saltgate_private\":true}"]`)

	h.expect("admin", "I|@env|prod", "web1 / bad1 new1 /")
	expectJSON(t, h.asked(),
		`["cache.grains {\"tgt\":[\"I|@env|prod\"],\"tgt_type\":\"compound\",\"saltgate_private\":true}"]`)
	h.expect("webops", "not I@env:prod", "/ db1 web2 /")

	h.Disconnected(nil)
	h.Connected()
	h.expect("admin", "G@os:Rocky", "db1 web1 web2 / bad1 new1 /")
}
