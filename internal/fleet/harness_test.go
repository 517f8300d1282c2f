package fleet_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/fleet"
	"github.com/saltgate/saltgate/internal/fleet/fleettest"
	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

const baseSettings = `
netapi_enable_clients: [wheel]
nodegroups: {webs: 'web*', named: 'L@web1,db1,gone', broken: 'db1 web*'}
external_auth:
  pam:
    admin: ['.*', '@runner', '@wheel']
    pinger: [{'web*': [test.ping]}]
    webops: [{'web*': ['grains.*', {pkg.install: {args: [nginx]}}]}, {db1: [test.ping]}, {web1: [pillar.items, state.apply]}]
    viewer: ['@jobs']
`

var wholePage = fleet.Page{Limit: 1000}

// harness is a service over a master's folders, with a stand-in for the master itself.
type harness struct {
	*fleet.Service
	fleettest.Master
	t      testing.TB
	config *config.Source
	db     *store.DB
	stop   func()

	mu     sync.Mutex
	calls  []link.Call
	answer func(link.Call) (any, error)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func minion(id, os, env string) target.Minion {
	return target.Minion{
		ID: id, Cached: true, Pillar: value.NewMap("env", env, "password", "hunter2"),
		Grains: value.NewMap("os", os, "roles", []any{id[:2], "base", "base"}, "site", value.NewMap("dc", "ams")),
	}
}

// newHarness accepts db1, web1, web2 and new1, of which the last has no cached data.
func newHarness(t testing.TB, settings string) *harness {
	h := &harness{Master: fleettest.Master(t.TempDir()), t: t}
	check(t, h.Accept(minion("db1", "Rocky", "prod"), minion("web1", "Debian", "prod"), minion("web2", "Debian", "dev"),
		target.Minion{ID: "new1"}))
	h.config = config.NewSource(h.parse(settings))
	var err error
	h.db, err = store.Open(t.Context(), store.Options{Dir: t.TempDir()})
	check(t, err)
	t.Cleanup(func() { h.stop(); check(t, h.db.Close()) })
	h.start()
	return h
}

func (h *harness) parse(settings string) *config.Master {
	m, err := config.Parse("root_dir: " + string(h.Master) + baseSettings + settings)
	check(h.t, err)
	return m
}

func (h *harness) grainsPath(id string) string { return h.CachePath("grains", id+".p") }

func (h *harness) start() {
	ctx, cancel := context.WithCancel(context.Background())
	service, err := fleet.Open(ctx, fleet.Options{
		Config: h.config, DB: h.db, Link: h, Reader: h, Leads: func() bool { return true },
		Log: slog.New(slog.DiscardHandler),
	})
	check(h.t, err)
	var running sync.WaitGroup
	running.Go(func() { service.Run(ctx) })
	h.Service, h.stop = service, func() { cancel(); running.Wait() }
	service.Connected()
}

func (h *harness) as(user string) *auth.Caller {
	return auth.NewCaller(link.Token{Name: user, Eauth: "pam", Value: user + "-token"}, func() *value.Map {
		return h.config.Current().Opts
	})
}

func (h *harness) ReadRunner(_ context.Context, call link.Call) (any, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.calls = append(h.calls, call)
	if h.answer == nil {
		return nil, api.MasterUnavailable.Errorf("no master")
	}
	return h.answer(call)
}

func (h *harness) ReadWheel(ctx context.Context, call link.Call) (any, error) {
	return h.ReadRunner(ctx, call)
}

func (h *harness) ReadMinion(ctx context.Context, _ string, call link.Call) (any, error) {
	return h.ReadRunner(ctx, call)
}

func (h *harness) Wheel(ctx context.Context, _ link.Identity, call link.Call) (link.WheelResult, error) {
	result, err := h.ReadRunner(ctx, call)
	return link.WheelResult{Success: true, Return: result}, err
}

// asked gives the calls that reached the master since it was last called.
func (h *harness) asked() (calls []string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, call := range h.calls {
		calls = append(calls, call.Fun+" "+string(value.JSON(call.Kwarg.Clone())))
	}
	h.calls = nil
	return calls
}

func compound(tgt string) target.Spec { return target.Spec{Tgt: tgt, Type: target.Compound} }

// preview gives the matched, undetermined and unknown ids, with slashes between the lists.
func (h *harness) preview(user, tgt string) string {
	h.t.Helper()
	p, err := h.Preview(h.t.Context(), h.as(user), compound(tgt))
	check(h.t, err)
	return strings.Join(slices.Concat(p.Matched, []string{"/"}, p.Undetermined, []string{"/"}, p.Unknown), " ")
}

func (h *harness) expect(user, tgt, want string) {
	h.t.Helper()
	if got := h.preview(user, tgt); got != want {
		h.t.Errorf("%s previews %q as %q, want %q", user, tgt, got, want)
	}
}

func (h *harness) eventually(tgt, want string) {
	h.t.Helper()
	for deadline := time.Now().Add(time.Minute); h.preview("admin", tgt) != want && time.Now().Before(deadline); {
		time.Sleep(5 * time.Millisecond)
	}
	h.expect("admin", tgt, want)
}

func (h *harness) ids(user string, filter fleet.Filter) (ids []string) {
	h.t.Helper()
	for page := (fleet.Page{Limit: 1}); ; {
		list, err := h.Minions(h.t.Context(), h.as(user), filter, nil, page)
		check(h.t, err)
		for _, m := range list.Items {
			ids = append(ids, m.ID)
		}
		if list.NextCursor == nil {
			return ids
		}
		page.Cursor = *list.NextCursor
	}
}

func expectJSON(t *testing.T, got any, want string) {
	t.Helper()
	if text, _ := json.Marshal(got); string(text) != want {
		t.Errorf("got  %s\nwant %s", text, want)
	}
}

func refreshed(id string) link.Event {
	return link.Event{Tag: "minion/refresh/" + id, Data: value.NewMap("Minion data cache refresh", id)}
}
