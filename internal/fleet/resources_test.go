package fleet_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/fleet"
	"github.com/saltgate/saltgate/internal/fleet/fleettest"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

func resource(resourceType, id, minion, rack string) target.Resource {
	return target.Resource{Type: resourceType, ID: id, Minion: minion, Grains: value.NewMap("rack", rack)}
}

// expectResources compares a user's resources, each written as TYPE:ID@MINION and its grains.
func (h *harness) expectResources(user string, filter fleet.ResourceFilter, want ...string) {
	h.t.Helper()
	text := func(s *string) string {
		if s == nil {
			return "?"
		}
		return *s
	}
	var got []string
	for page := (fleet.Page{Limit: 2}); ; {
		list, err := h.Resources(h.t.Context(), h.as(user), filter, nil, page)
		check(h.t, err)
		for _, r := range list.Items {
			got = append(got, fmt.Sprintf("%s:%s@%s %s", text(r.Type), r.ID, text(r.Minion), r.Grains))
		}
		if list.NextCursor == nil {
			break
		}
		page.Cursor = *list.NextCursor
	}
	if !slices.Equal(got, want) {
		h.t.Errorf("%s lists %q, want %q", user, got, want)
	}
}

func registered(minion string) link.Event {
	return link.Event{Tag: "resource/refresh/" + minion, Data: value.NewMap("Resource cache refresh", minion)}
}

var allResources = fleet.ResourceFilter{}

func TestResourcesFollowTheRegistryWithoutEventsOrJobs(t *testing.T) {
	h := newHarness(t, "")
	h.expectResources("admin", allResources)
	check(t, h.Register(resource("ssh", "sw1", "web1", "a"), resource("pdu", "sw1", "db1", "b"),
		resource("ssh", "old", "gone1", "c"),
		resource("ssh", "bad", "web1", "d"), target.Resource{Type: "ssh", ID: "bare", Minion: "web1"}))
	check(t, fleettest.Write(h.CachePath("resource_grains", "ssh:bad.p"), []byte{0xc1}))
	h.expectResources("admin", allResources,
		`ssh:bad@web1 null`, `ssh:bare@web1 {}`, `ssh:old@? {"rack":"c"}`, `pdu:sw1@db1 {"rack":"b"}`,
		`ssh:sw1@web1 {"rack":"a"}`)
	h.expectResources("admin", fleet.ResourceFilter{IDs: []string{"sw1", "old"}, Type: "pdu"}, `pdu:sw1@db1 {"rack":"b"}`)
	h.expectResources("admin", fleet.ResourceFilter{Minion: "web1", Search: "AR"}, `ssh:bare@web1 {}`)
	expectJSON(t, h.ids("admin", fleet.Filter{}), `["db1","new1","web1","web2"]`)

	check(t, h.Register(resource("ssh", "sw1", "web2", "e")))
	h.expectResources("admin", allResources, `ssh:sw1@web2 {"rack":"e"}`)
	h.config.SetRelease(older)
	h.expectResources("admin", allResources)
	if calls := h.asked(); calls != nil {
		t.Errorf("the master was asked %q", calls)
	}
}

func TestARegistryThatCannotBeReadIsAnError(t *testing.T) {
	h := newHarness(t, "")
	check(t, h.Register(resource("ssh", "sw1", "web1", "a")))
	check(t, os.Remove(h.CachePath("resources", "resource_index.by_id.mmap.heap")))
	if _, err := h.Preview(t.Context(), h.as("admin"), compound("*")); !errors.Is(err, api.Unavailable) {
		t.Errorf("got %v", err)
	}
}

func TestARightOnAMinionDoesNotShowItsResources(t *testing.T) {
	h := newHarness(t, "")
	check(t, h.Register(resource("ssh", "sw1", "web1", "a"), resource("ssh", "web-pdu", "web1", "b")))
	h.expectResources("webops", allResources, `ssh:web-pdu@web1 {"rack":"b"}`)
	h.expectResources("pinger", allResources, `ssh:web-pdu@web1 null`)
	h.expectResources("viewer", allResources)
	for user, want := range map[string]int{"admin": 2, "pinger": 1} {
		web1, err := h.Minion(t.Context(), h.as(user), "web1", nil)
		if err != nil || web1.ResourceCount != want {
			t.Errorf("%s counts %d resources (%v), want %d", user, web1.ResourceCount, err, want)
		}
	}
}

// serveResources answers as a master on another host, whose cache fails on the minion bad1.
func (h *harness) serveResources(managed map[string][]string, grains *value.Map) {
	h.answer = func(call link.Call) (any, error) {
		switch call.Fun {
		case "key.list_all":
			return value.NewMap("minions", []any{"bad1", "db1", "web1", "web2"}), nil
		case "resource.list_grains":
			return grains, nil
		}
		selected := value.NewMap()
		for minion := range strings.SplitSeq(call.Kwarg.Text("tgt"), ",") {
			if minion == "bad1" {
				return nil, api.MasterError.Errorf("cannot unpack")
			}
			for _, id := range managed[minion] {
				selected.Set(id, value.NewMap())
			}
		}
		return selected, nil
	}
}

func TestResourcesOfAnotherHostAreAskedForOnlyAfterNews(t *testing.T) {
	h := newHarness(t, "")
	managed := map[string][]string{"web1": {"sw1", "bare"}, "web2": {"sw2"}}
	grains := value.NewMap("ssh:sw1", value.NewMap("rack", "a"), "pdu:sw2", value.NewMap(), "ssh:old", value.NewMap())
	h.serveResources(managed, grains)
	remote, err := config.FromOpts(h.parse("id: elsewhere").Opts)
	check(t, err)
	h.config.Set(remote)
	want := []string{`?:bare@web1 null`, `ssh:old@? null`, `ssh:sw1@web1 null`, `pdu:sw2@web2 null`}
	h.expectResources("admin", allResources, want...)
	h.asked()

	managed["web1"] = []string{"sw1"}
	h.expectResources("admin", allResources, want...)
	h.Event(registered("web1"))
	if calls := h.asked(); calls != nil {
		t.Errorf("with no change read, the master was asked %q", calls)
	}
	h.expectResources("admin", allResources, want[1:]...)
	if calls := h.asked(); len(calls) != 2 {
		t.Errorf("for one minion with one resource, the master was asked %q", calls)
	}
}

func TestARunnerThatAlwaysFailsIsNotTakenForNoResources(t *testing.T) {
	h := newHarness(t, "")
	h.serveResources(nil, value.NewMap())
	working := h.answer
	h.answer = func(call link.Call) (any, error) {
		if strings.HasPrefix(call.Kwarg.Text("tgt"), "/*") {
			return nil, api.MasterError.Errorf("the cache's server is down")
		}
		return working(call)
	}
	remote, err := config.FromOpts(h.parse("id: elsewhere").Opts)
	check(t, err)
	h.config.Set(remote)
	if list, err := h.Resources(t.Context(), h.as("admin"), allResources, nil, fleet.Page{Limit: 10}); err == nil {
		t.Errorf("got %+v", list)
	}
}
