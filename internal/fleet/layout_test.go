package fleet_test

import (
	"errors"
	"os"
	"testing"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/fleet"
	"github.com/saltgate/saltgate/internal/fleet/fleettest"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/internal/salt/release"
	"github.com/saltgate/saltgate/normalize/value"
)

// older has a folder for each minion's data, and reads its keys without a driver.
var older = release.Release{Series: 3007, Patch: 8}

func TestOnlyTheLayoutOfTheRunningReleaseIsBelieved(t *testing.T) {
	h := newHarness(t, "")
	check(t, os.RemoveAll(h.CachePath("grains")))
	h.config.SetRelease(older)
	h.expect("admin", "G@os:Debian", "web1 web2 / new1 /")
	check(t, h.CacheAs(older, minion("db1", "Debian", "dev")))
	h.eventually("G@os:Debian", "db1 web1 web2 / new1 /")

	h.config.SetRelease(release.Newest)
	h.expect("admin", "db1 or web1 and ( G@os:Debian or I@env:prod )", "db1 / web1 /")
	check(t, h.CacheAs(release.Newest, minion("web1", "Arch", "dev")))
	h.eventually("G@os:Arch and I@env:dev", "web1 / db1 new1 web2 /")

	h.config.SetRelease(older)
	h.expect("admin", "G@os:Debian", "db1 web1 web2 / new1 /")
}

func TestNothingIsAnsweredBeforeTheReleaseIsKnown(t *testing.T) {
	h := newHarness(t, "")
	h.config.SetRelease(release.Release{})
	_, minionsErr := h.Minions(t.Context(), h.as("admin"), fleet.Filter{}, nil, wholePage)
	_, keysErr := h.Keys(t.Context(), h.as("admin"), fleet.KeyFilter{}, wholePage)
	if !errors.Is(minionsErr, config.ErrReleaseUnknown) || !errors.Is(keysErr, config.ErrReleaseUnknown) {
		t.Errorf("got %v and %v", minionsErr, keysErr)
	}
}

func TestPillarThatIsBadOrHasExpiredIsUnknown(t *testing.T) {
	h := newHarness(t, "")
	expiring := func(in time.Duration) []byte {
		return value.Pack(value.NewMap("data", value.NewMap("env", "test"), "_expires", time.Now().Add(in).Unix()))
	}
	for id, content := range map[string][]byte{"db1": {0xc1}, "web1": expiring(time.Hour), "web2": expiring(-time.Hour)} {
		check(t, fleettest.Write(h.CachePath("pillar", id+".p"), content))
		h.Event(refreshed(id))
	}
	h.expect("admin", "I@env:test", "web1 / db1 new1 web2 /")
	h.expect("admin", "G@os:Rocky", "db1 / new1 /")
	expectJSON(t, h.shortcut("admin", api.KindRunner, "cache.grains", "tgt", "db1"), declined)
}

func TestKeyFoldersAreReadAsTheReleaseReadsThem(t *testing.T) {
	h := newHarness(t, "")
	check(t, fleettest.Write(h.KeyPath("", "lab.pub"), nil))
	check(t, os.Symlink("lab.pub", h.KeyPath("", "master.pub")))
	check(t, os.Symlink("web1", h.KeyPath("minions", "link1")))
	check(t, fleettest.Write(h.KeyPath("minions_rejected", "web2"), nil))
	expectJSON(t, h.shortcut("admin", api.KindWheel, "key.list_all"),
		`{"minions_pre":[],"minions_rejected":["web2"],"minions":["db1","new1","web1"],"minions_denied":[],`+
			`"local":["lab.pub"]}`)
	h.config.SetRelease(older)
	expectJSON(t, h.shortcut("admin", api.KindWheel, "key.list_all"),
		`{"minions":["db1","link1","new1","web1","web2"],"minions_pre":[],"minions_rejected":["web2"],"minions_denied":[],`+
			`"local":["lab.pub","master.pub"]}`)

	check(t, os.RemoveAll(h.KeyPath("", "")))
	if _, err := h.Keys(t.Context(), h.as("admin"), fleet.KeyFilter{}, wholePage); !errors.Is(err, api.Unavailable) {
		t.Errorf("without pki_dir: %v", err)
	}
}

func TestKeysOfAnotherDriverAreAskedFor(t *testing.T) {
	h := newHarness(t, "keys.cache_driver: mmap_key")
	if _, err := h.Preview(t.Context(), h.as("admin"), compound("*")); !errors.Is(err, api.MasterUnavailable) {
		t.Fatalf("with the master down: %v", err)
	}
	h.answer = func(link.Call) (any, error) { return value.NewMap("minions", []any{"web1"}), nil }
	h.expect("admin", "G@os:Debian", "web1 / /")
	expectJSON(t, h.asked(), `["key.list_all {}","key.list_all {}"]`)

	h.config.SetRelease(older) // It ignores the setting.
	h.expect("admin", "web*", "web1 web2 / /")
}
