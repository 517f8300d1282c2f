package fleet_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/fleet"
	"github.com/saltgate/saltgate/internal/fleet/fleettest"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/value"
)

func TestKeysAreSearchedAndCounted(t *testing.T) {
	h := newHarness(t, "")
	list, err := h.Keys(t.Context(), h.as("admin"), fleet.KeyFilter{Status: api.KeyPending, Search: "EB"}, wholePage)
	check(t, err)
	expectJSON(t, list, `{"items":[],"next_cursor":null,"counts":{"accepted":2,"pending":0,"rejected":0,"denied":0}}`)
}

func TestTheKeysOfSeveralStatusesArePagedInOrder(t *testing.T) {
	h := newHarness(t, "")
	h.config.SetRelease(older) // It lets an id be both accepted and pending.
	cases := [][2]string{
		{"minions_denied", "web1"}, {"minions_pre", "web1"}, {"minions_pre", "a"}, {"minions_rejected", "web1.x"},
	}
	for _, key := range cases {
		check(t, fleettest.Write(h.KeyPath(key[0], key[1]), nil))
	}
	for limit := 1; limit <= 9; limit++ {
		var got []string
		for cursor := new(""); cursor != nil; {
			list, err := h.Keys(t.Context(), h.as("admin"), fleet.KeyFilter{}, fleet.Page{Limit: limit, Cursor: *cursor})
			check(t, err)
			for _, key := range list.Items {
				got = append(got, key.ID+" "+string(key.Status))
			}
			cursor = list.NextCursor
		}
		expectJSON(t, got,
			`["a pending","db1 accepted","new1 accepted","web1 accepted","web1 denied","web1 pending",`+
				`"web1.x rejected","web2 accepted"]`)
	}
}

func (h *harness) web1Fingerprint() string {
	list, err := h.Keys(h.t.Context(), h.as("admin"), fleet.KeyFilter{Search: "web1"}, wholePage)
	check(h.t, err)
	return *list.Items[0].Fingerprint
}

func TestAKeyWrittenInPlaceHasItsNewFingerprintAtOnce(t *testing.T) {
	h := newHarness(t, "")
	path, seen := h.KeyPath("minions", "web1"), map[string]bool{}
	check(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)))
	for i := range 5 {
		seen[h.web1Fingerprint()], seen[h.web1Fingerprint()] = true, true
		check(t, os.WriteFile(path, fmt.Appendf(nil, "BEGIN\n%d\nEND\n", i), 0o600))
	}
	if len(seen) != 5 {
		t.Errorf("five keys had the fingerprints %v", seen)
	}
}

func TestFingerprintsOfAnotherHostAreAskedForAgainOnlyAfterNews(t *testing.T) {
	h, current := newHarness(t, ""), "aa"
	h.answer = func(call link.Call) (any, error) {
		if call.Fun == "key.finger" {
			return value.NewMap("minions_denied", value.NewMap("web1", current)), nil
		}
		return value.NewMap("minions", []any{}, "minions_denied", []any{"web1"}), nil
	}
	remote, err := config.FromOpts(h.parse("minion_data_cache: false\nid: elsewhere").Opts)
	check(t, err)
	h.config.Set(remote)
	expectJSON(t, []string{h.web1Fingerprint(), h.web1Fingerprint()}, `["aa","aa"]`)
	expectJSON(t, len(h.asked()), `2`)

	current = "bb"
	h.Event(link.Event{Tag: "salt/auth", Data: value.NewMap("id", "web1", "act", "denied")})
	expectJSON(t, h.web1Fingerprint(), `"bb"`)
	expectJSON(t, h.asked(), `["key.finger {\"match\":[\"web1\"]}"]`)
	current = "cc"
	h.Event(link.Event{Tag: "salt/key", Data: value.NewMap()})
	expectJSON(t, h.web1Fingerprint(), `"cc"`)
}

func TestAChangeOfAnotherHostsKeyChecksItsPresentFingerprint(t *testing.T) {
	h, current, meanwhile := newHarness(t, ""), "aa", func() {}
	h.answer = func(call link.Call) (any, error) {
		meanwhile()
		if call.Fun == "key.finger" {
			return value.NewMap("minions_pre", value.NewMap("web1", current)), nil
		}
		return value.NewMap("minions", []any{}, "minions_pre", []any{"web1"}), nil
	}
	remote := func(settings string) *config.Master {
		m, err := config.FromOpts(h.parse("minion_data_cache: false\nid: elsewhere\n" + settings).Opts)
		check(t, err)
		return m
	}
	expectRefusal := func() {
		t.Helper()
		_, err := h.SetKey(t.Context(), h.as("admin"), "web1", api.KeyAccepted, fleet.KeyCondition{Fingerprint: new("aa")})
		if !errors.Is(err, api.PreconditionFailed) {
			t.Errorf("accepting by the old fingerprint gave %v", err)
		}
	}
	h.config.Set(remote(""))
	expectJSON(t, h.web1Fingerprint(), `"aa"`)
	current = "bb" // With no event.
	expectRefusal()

	meanwhile = func() { h.config.Set(remote("hash_type: md5")) } // The inventory is replaced between two calls.
	expectRefusal()
}

func TestKeysOfAnotherHostAreListedAgainOnlyAfterNews(t *testing.T) {
	h := newHarness(t, "")
	accepted := []any{"web1"}
	h.answer = func(call link.Call) (any, error) {
		if call.Fun != "key.list_all" {
			return value.NewMap(), nil
		}
		return value.NewMap("minions", accepted, "minions_pre", []any{"web2"}), nil
	}
	remote, err := config.FromOpts(h.parse("minion_data_cache: false\nid: elsewhere").Opts)
	check(t, err)
	h.config.Set(remote)
	h.config.SetRelease(older) // A newer master without a data cache publishes no compound.
	h.expect("admin", "*", "web1 / /")

	accepted = []any{"web2", "web1"}
	h.Event(link.Event{Tag: "salt/auth", Data: value.NewMap("id", "web1", "act", "accept")})
	h.Event(link.Event{Tag: "salt/auth", Data: value.NewMap("id", "web2", "act", "pend")})
	h.expect("admin", "*", "web1 / /")
	h.Event(link.Event{Tag: "salt/key", Data: value.NewMap("id", "web2", "act", "accept")})
	h.expect("admin", "*", "web1 web2 / /")
	if calls := strings.Join(h.asked(), ", "); strings.Count(calls, "key.list_all") != 2 {
		t.Errorf("the master was asked %s", calls)
	}
}
