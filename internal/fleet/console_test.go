package fleet_test

import (
	"testing"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/fleet"
	"github.com/saltgate/saltgate/internal/master"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

func TestGrainNamesComeOnlyFromReadableGrains(t *testing.T) {
	h := newHarness(t, "")
	for _, c := range []struct{ user, under, want string }{
		{"admin", "", `[{"name":"os","minions":3},{"name":"roles","minions":3},{"name":"site","minions":3}]`},
		{"webops", "site", `[{"name":"dc","minions":2}]`},
		{"admin", "roles", `[]`},
		{"pinger", "", `[]`},
		{"viewer", "", `[]`},
	} {
		list, err := h.GrainNames(t.Context(), h.as(c.user), c.under, wholePage)
		check(t, err)
		expectJSON(t, list.Items, c.want)
	}
}

func TestAMinionIsSilentFromAnUnansweredJobToItsNextWord(t *testing.T) {
	send := func(h *harness) {
		h.Event(master.Event{Tag: "salt/job/1/new", Data: value.NewMap("minions", []any{"db1", "web1", "web2"})})
		h.Event(master.Event{Tag: "salt/job/1/ret/web1", Data: value.NewMap("id", "web1")})
	}
	silent := fleet.Filter{Silent: true}
	patient := newHarness(t, "timeout: 3600")
	send(patient)
	expectJSON(t, patient.ids("admin", silent), `null`)

	h := newHarness(t, "timeout: 0\ngather_job_timeout: 0")
	send(h)
	since := h.get("db1").SilentSince
	send(h)
	if later := h.get("db1").SilentSince; since == nil || !later.Equal(*since) {
		t.Errorf("a second job moved the silence from %v to %v", since, later)
	}
	expectJSON(t, h.ids("admin", silent), `["db1","web2"]`)
	stats, err := h.Stats(t.Context(), h.as("pinger"), fleet.Filter{}, "", 1)
	check(t, err)
	expectJSON(t, stats.Silent, `1`)

	h.Event(refreshed("db1"))
	expectJSON(t, h.ids("admin", silent), `["web2"]`)
	h.stop()
	h.start()
	expectJSON(t, h.ids("admin", silent), `["web2"]`)
	h.Record(normalize.Load{Kind: api.KindLocal}, normalize.Return{Minion: "web2", At: time.Now()}) // Found in the job cache.
	expectJSON(t, h.ids("admin", silent), `null`)
}

func TestKeysAreSearchedAndCounted(t *testing.T) {
	h := newHarness(t, "")
	list, err := h.Keys(t.Context(), h.as("admin"), fleet.KeyFilter{Status: api.KeyPending, Search: "EB"}, wholePage)
	check(t, err)
	expectJSON(t, list, `{"items":[],"next_cursor":null,"counts":{"accepted":2,"pending":0,"rejected":0,"denied":0}}`)
}

func TestAPreviewTellsOfSyndics(t *testing.T) {
	for settings, want := range map[string]bool{"": false, "order_masters: true": true} {
		h := newHarness(t, settings)
		if p, err := h.Preview(t.Context(), h.as("admin"), compound("web*")); err != nil || p.Syndics != want {
			t.Errorf("with %q: %v, %v", settings, p.Syndics, err)
		}
	}
}
