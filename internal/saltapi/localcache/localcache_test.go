package localcache_test

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/platform/testkit"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/jobcache"
	rt "github.com/saltgate/saltgate/internal/salt/jobcache/jobcachetest"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/internal/saltapi/localcache"
	"github.com/saltgate/saltgate/internal/saltapi/netapi"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

const users = `
external_auth:
  file:
    viewer: ['@jobs']
    looker: [{'@runner': ['jobs.lookup_jid']}]
    nobody: ['test.ping']
`

// memory is an index that counts how often it is scanned.
type memory struct {
	current bool
	records map[string]normalize.Record
	changed []string
	scans   int
}

func (m *memory) Current() bool { return m.current }

func (m *memory) ReadRunner(_ context.Context, call link.Call) (any, error) {
	if call.Fun != "config.get" {
		return nil, api.MasterError.Errorf("%s is not expected", call.Fun)
	}
	return "asked_master", nil
}

func (m *memory) Record(_ context.Context, jid string) (normalize.Record, error) {
	if record, ok := m.records[jid]; ok {
		return record, nil
	}
	return normalize.Record{}, api.NotFound.Errorf("no job")
}

func (m *memory) Visible(_ context.Context, _ *auth.Caller, record normalize.Record) normalize.Record {
	return record
}

func (m *memory) Loads(_ context.Context, each func(normalize.Load, time.Time) bool) error {
	m.scans++
	for _, jid := range slices.Backward(slices.Sorted(maps.Keys(m.records))) {
		each(m.records[jid].Load, m.records[jid].EndedAt)
	}
	return nil
}

func (m *memory) Load(_ context.Context, jid string) (normalize.Load, time.Time, bool, error) {
	record, ok := m.records[jid]
	return record.Load, record.EndedAt, ok, nil
}

func (m *memory) Changes(_ context.Context, since uint64) ([]string, uint64, bool) {
	return m.changed[max(since, 1)-1:], uint64(len(m.changed)) + 1, since > 0
}

// fixture is the history of a recording, with a master that gives the recorded answers.
type fixture struct {
	*rt.Recording
	t       *testing.T
	index   *memory
	config  *config.Master
	service *localcache.Service
	// asked lists the functions that the master has been asked for.
	asked []string
}

// newFixture has an index that is current only for local_cache.
func newFixture(t *testing.T, name string) *fixture {
	f := &fixture{Recording: rt.Load(t, name), t: t, index: &memory{records: map[string]normalize.Record{}}}
	cachedir := t.TempDir()
	var err error
	settings := "job_cache_store_endtime: true\ncachedir: " + cachedir + "\nmaster_job_cache: " + name
	f.config, err = config.Parse(users + settings)
	testkit.Check(t, err)
	source := config.NewSource(f.config)
	f.service = localcache.New(f.index, source)
	f.index.current = name == "local_cache"
	if f.index.current {
		f.Start(t).Fill(t, cachedir)
		reader := jobcache.Open(source, nil)
		listing, err := reader.List(t.Context())
		testkit.Check(t, err)
		batch, err := reader.Read(t.Context(), listing.JIDs)
		testkit.Check(t, err)
		for _, record := range batch.Records {
			f.index.records[record.Load.JID] = record
		}
	}
	return f
}

func (f *fixture) master(_ context.Context, call *netapi.Call) (any, error) {
	f.asked = append(f.asked, call.Fun)
	recorded := f.Runner.Map(strings.TrimPrefix(call.Fun, "jobs."))
	if jid := call.Kwarg.Get("jid"); jid != nil {
		name := "(unknown)"
		for step, own := range f.JIDs.Named() {
			if own == jid {
				name = step
			}
		}
		recorded = recorded.Map(name)
	}
	return recorded.Get("return"), nil
}

func (f *fixture) call(user, fun string, kwarg ...any) (any, error) {
	caller := auth.NewCaller(link.Token{Name: user, Eauth: "file"}, func() *value.Map { return f.config.Opts })
	call := &netapi.Call{Caller: caller, Kind: api.KindRunner, Fun: "jobs." + fun, Kwarg: value.NewMap(kwarg...)}
	return f.service.Shortcut(f.t.Context(), call, f.master)
}

// read gives an answer as a client gets it.
func (f *fixture) read(fun string, kwarg ...any) *value.Map {
	f.t.Helper()
	answer, err := f.call("viewer", fun, kwarg...)
	testkit.Check(f.t, err)
	return wire(answer)
}

func wire(answer any) *value.Map {
	parsed, _ := value.ParseJSON(value.JSON(value.NewMap("answer", answer)))
	m, _ := parsed.(*value.Map)
	if m.Map("answer") != nil {
		return m.Map("answer")
	}
	return m
}

func (f *fixture) steps(listing *value.Map) (steps []string) {
	for step, jid := range f.JIDs.Named() {
		if listing.Has(jid) {
			steps = append(steps, step)
		}
	}
	slices.Sort(steps)
	return steps
}

func TestAnswersEqualThoseOfSalt(t *testing.T) {
	for _, current := range []bool{true, false} {
		f := newFixture(t, "local_cache")
		f.index.current = current
		same := func(what string, got *value.Map, recorded *value.Map) {
			if want := wire(normalize.ScrubHistory(recorded.Get("return"))); !value.Equal(got, want) {
				t.Errorf("%s with current %v:\n got %s\nwant %s", what, current, value.JSON(got), value.JSON(want))
			}
		}
		same("list_jobs", f.read("list_jobs"), f.Runner.Map("list_jobs"))
		same("list_jobs_filter", f.read("list_jobs_filter", "count", int64(5)), f.Runner.Map("list_jobs_filter"))
		for _, fun := range []string{"list_job", "lookup_jid", "print_job"} {
			for step := range f.Runner.Map(fun).Named() {
				jid := f.JIDs.Text(step)
				if jid == "" {
					jid = "20010203040506070809"
				}
				same(fun+" "+step, f.read(fun, "jid", jid, "missing", true), f.Runner.Map(fun).Map(step))
			}
		}
		// The index lacks the jid that never ran, three times, and the wheel call's outer one.
		if current && len(f.asked) != 4 {
			t.Errorf("the master was asked for %v", f.asked)
		}
	}
}

func TestSearches(t *testing.T) {
	f := newFixture(t, "local_cache")
	for _, search := range rt.Maps(f.Runner.Get("searches"))[:2] {
		only := search.Map("kwarg").Entries()[0]
		got := f.steps(f.read("list_jobs", only.Key, only.Value))
		if !slices.Equal(got, value.Strings(search.Get("steps"))) {
			t.Errorf("%v found %v", only, got)
		}
	}
	for want, kwarg := range map[string][]any{
		// Salt itself fails here, on the job with several functions.
		"multi_fun unknown_fun": {"search_function", "*.exception, nosuch.*"},
		"grain":                 {"search_function", []any{"grains.*"}, "search_target", "role:*"},
		"compound grain":        {"start_time", "2027, Jan 2 01:58", "end_time", "2027-01-02T01:58:00.464993"},
	} {
		if got := strings.Join(f.steps(f.read("list_jobs", kwarg...)), " "); got != want {
			t.Errorf("%v found %s", kwarg, got)
		}
	}
	last := f.read("last_run", "function", "state.apply")
	if !last.Has(f.JIDs.Get("state_render_error")) || len(f.asked) > 0 {
		t.Errorf("the last run is %s, after %v", value.JSON(last), f.asked)
	}
	f.read("list_jobs", "start_time", "last Tuesday")
	if len(f.asked) != 1 {
		t.Error("a time that only Salt can read did not go to the master")
	}
}

func TestEveryReturnerGivesTheShapeOfLocalCache(t *testing.T) {
	local := newFixture(t, "local_cache")
	cases := []string{
		"redis", "multi_returner", "mysql", "postgres", "pgjsonb", "postgres_local_cache", "memcache", "mongo",
	}
	for _, name := range cases {
		f := newFixture(t, name)
		for _, step := range []string{"cmd_fail", "list_unknown", "state_render_error"} {
			got, want := f.read("list_job", "jid", f.JIDs.Get(step)), local.read("list_job", "jid", local.JIDs.Get(step))
			// postgres_local_cache does not keep the outputter.
			got.Map("Result").Map("web1").Delete("out")
			want.Map("Result").Map("web1").Delete("out")
			for _, field := range []string{"Function", "Arguments", "User", "Result", "Target"} {
				if !value.Equal(got.Get(field), want.Get(field)) && got.Get(field) != "unknown-target" {
					t.Errorf("%s: %s of %s is %s", name, field, step, value.JSON(got.Get(field)))
				}
			}
		}
		answer, err := f.call("viewer", "list_jobs_filter", "count", int64(2))
		if newest, _ := answer.([]any); len(newest) != 2 && (name != "mongo" || !errors.Is(err, api.Unavailable)) {
			t.Errorf("%s: the newest jobs are %s, %v", name, value.JSON(answer), err)
		}
	}
}

func TestTheMasterAnswersThoseWithoutTheRight(t *testing.T) {
	f := newFixture(t, "local_cache")
	jid := f.JIDs.Get("cmd_fail")
	for _, call := range [][2]string{{"nobody", "lookup_jid"}, {"looker", "list_job"}, {"looker", "lookup_jid"}} {
		_, err := f.call(call[0], call[1], "jid", jid)
		testkit.Check(t, err)
	}
	f.index.current = false
	_, err := f.call("looker", "lookup_jid", "jid", jid)
	if want := []string{"jobs.lookup_jid", "jobs.list_job", "jobs.lookup_jid"}; !slices.Equal(f.asked, want) || err != nil {
		t.Errorf("the master was asked for %v, want %v; %v", f.asked, want, err)
	}
}

func TestTheMasterGivesAValueThatWasTrimmed(t *testing.T) {
	f := newFixture(t, "local_cache")
	f.index.records[f.JIDs.Text("cmd_fail")].Returns[0].Value = "VALUE_TRIMMED"
	if got := f.read("lookup_jid", "jid", f.JIDs.Get("cmd_fail")); got.Get("web1") != "oops" {
		t.Errorf("got %s", value.JSON(got))
	}
}

func TestTheListingFollowsTheIndex(t *testing.T) {
	f := newFixture(t, "local_cache")
	before := f.read("list_jobs").Len()
	const added = "20270102015800000001"
	gone, ended := f.JIDs.Text("grain"), f.index.records[f.JIDs.Text("nobody_answers")]
	ended.EndedAt = time.Now()
	// A runner job from the bus does not name the master, whose id another job has shown.
	runner, _ := normalize.FromEvent("salt/run/"+added+"/ret", value.NewMap("fun", "runner.a.b"))
	f.index.records[added], f.index.records[ended.Load.JID] = runner, ended
	delete(f.index.records, gone)
	f.index.changed = []string{added, gone, ended.Load.JID, added}
	after := f.read("list_jobs")
	if after.Len() != before || after.Has(gone) || after.Map(added).Get("Target") != "lab-master" ||
		!after.Map(ended.Load.JID).Has("EndTime") {
		t.Errorf("got %s", value.JSON(after))
	}
	if f.index.scans != 1 || len(f.asked) > 0 {
		t.Errorf("it took %d scans and %v", f.index.scans, f.asked)
	}
}

func TestAWheelCallIsFoundByItsCallersJID(t *testing.T) {
	const jid = "20270102030405060708"
	f := newFixture(t, "redis") // Its index is not current, and its master has no id.
	f.index.records[jid] = normalize.Record{
		Load:    normalize.Load{JID: jid, Kind: api.KindWheel, Fun: []string{"key.list_all"}, Uncached: true},
		Returns: []normalize.Return{{Minion: normalize.Master, Value: "keys", Success: true}},
	}
	if found := f.read("lookup_jid", "jid", jid); found.Map("asked_master").Get("return") != "keys" {
		t.Errorf("got %s", value.JSON(found))
	}
}
