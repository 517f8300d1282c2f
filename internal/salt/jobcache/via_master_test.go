package jobcache_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/testkit"
	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/internal/salt/jobcache"
	rt "github.com/saltgate/saltgate/internal/salt/jobcache/jobcachetest"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/value"
)

var errRaised = api.MasterError.Errorf("the function raised")

// fakeMaster answers runners by the name of the function, or of the one inside salt.cmd.
type fakeMaster struct {
	answer func(fun string, call link.Call) (any, error)
	calls  int
}

func (f *fakeMaster) ReadRunner(_ context.Context, call link.Call) (any, error) {
	f.calls++
	if call.Fun == "salt.cmd" {
		return f.answer(value.Str(call.Arg[0]), call)
	}
	return f.answer(call.Fun, call)
}

// replay gives the jobs runner's recorded answers. What was not recorded, the calls of the returner itself,
// it takes from those answers and from the stored content.
func replay(recording *rt.Recording) *fakeMaster {
	recorded := func(answer *value.Map) (any, error) {
		if answer.Get("success") != true {
			return nil, errRaised
		}
		return answer.Get("return"), nil
	}
	detail := func(jid any) (any, error) {
		for step, own := range recording.JIDs.Named() {
			if own == jid {
				return recorded(recording.Runner.Map("list_job").Map(step))
			}
		}
		return recorded(recording.Runner.Map("list_job").Map("(unknown)"))
	}
	returns := func(jid any) *value.Map {
		rows := recording.Stored.Map("sql").Map("salt_returns")
		if recording.Name == "postgres_local_cache" {
			return returnsInRows(rows, jid)
		}
		answer, _ := detail(jid)
		m, _ := answer.(*value.Map)
		return m.Map("Result")
	}
	return &fakeMaster{answer: func(fun string, call link.Call) (any, error) {
		switch {
		case fun == "jobs.list_jobs":
			return recorded(recording.Runner.Map("list_jobs"))
		case fun == "jobs.list_job":
			return detail(call.Kwarg.Get("jid"))
		case fun == "ret.get_jids" && recording.Name == "etcd":
			return etcdJIDs(recording), nil
		case fun == "ret.get_jid" && returns(call.Arg[2]) != nil:
			return returns(call.Arg[2]), nil
		case fun == "slsutil.renderer":
			all := []any{}
			for _, jid := range call.Kwarg.List("jids") {
				answer, _ := detail(jid)
				job, _ := answer.(*value.Map)
				lists := []any{}
				if recording.Name == "local_cache" && job.Has("Minions") {
					lists = append(lists, job.Get("Minions"))
				}
				all = append(all, []any{returns(jid), lists})
			}
			return all, nil
		default:
			return nil, errRaised
		}
	}}
}

func returnsInRows(rows *value.Map, jid any) *value.Map {
	byMinion := value.NewMap()
	for _, row := range rows.List("rows") {
		if columns, _ := row.([]any); columns[2] == jid {
			ret, _ := value.ParseJSON([]byte(value.Str(columns[3])))
			byMinion.Set(columns[4], ret)
		}
	}
	return byMinion
}

func etcdJIDs(recording *rt.Recording) (jids []any) {
	for key := range recording.Stored.Map("etcd").Map("keys").Named() {
		if path, ok := strings.CutPrefix(key, "/salt/return/jobs/"); ok && strings.HasSuffix(path, "/.load.p") {
			jids = append(jids, strings.TrimSuffix(path, "/.load.p"))
		}
	}
	return jids
}

// openRemote reads through the master, as the proxy link must.
func openRemote(t *testing.T, settings *value.Map, salt jobcache.Salt) jobcache.Reader {
	t.Helper()
	m, err := config.FromOpts(settings)
	testkit.Check(t, err)
	return jobcache.Open(config.NewSource(m), salt)
}

func TestRecordingsThroughTheMaster(t *testing.T) {
	// The most calls that 30 jobs may take, with the lookup of a job that does not exist.
	for name, calls := range map[string]int{
		"local_cache": 3, "salt_cache": 32, "multi_returner": 33, "redis": 3,
		"ext_redis": 3, "mysql": 3, "postgres": 3, "pgjsonb": 3,
		"postgres_local_cache": 3, "memcache": 3, "etcd": 37, "influxdb": 0,
	} {
		t.Run(name, func(t *testing.T) {
			recording := rt.Load(t, name)
			salt := replay(recording)
			reader := openRemote(t, recording.Settings, salt)
			listing, batch := readAll(t, reader)
			checkAgainstTruth(t, recording, "through the master", batch.Records)
			if listing.Partial != (name == "influxdb") || reader.Direct() || salt.calls > calls {
				t.Errorf("partial is %v, direct is %v, after %d calls", listing.Partial, reader.Direct(), salt.calls)
			}
		})
	}
}

// Salt cannot list this store's jobs with pymongo 4, and can still read one by its jid.
func TestMongoThroughTheMaster(t *testing.T) {
	recording := rt.Load(t, "mongo")
	reader := openRemote(t, recording.Settings, replay(recording))
	if listing, err := reader.List(t.Context()); err == nil {
		t.Errorf("listed %+v", listing)
	}
	var jids []string
	for _, jid := range recording.JIDs.Named() {
		jids = append(jids, value.Str(jid))
	}
	batch, err := reader.Read(t.Context(), jids)
	testkit.Check(t, err)
	checkAgainstTruth(t, recording, "through the master, by jid", batch.Records)
}

// customStore is a returner of 250 pings, of which one raises when it is read.
func customStore(rule func(fun string) error) (*fakeMaster, string) {
	listing, bad := value.NewMap(), "20270102030405000123"
	for i := range 250 {
		listing.Set(fmt.Sprintf("20270102030405%06d", i),
			value.NewMap(
				"Function", "test.ping", "Target", "web1", "Target-type", "glob", "Arguments", []any{},
				"User", "ann",
			))
	}
	returns := value.NewMap("web1", `{"return": true, "retcode": 0}`)
	return &fakeMaster{answer: func(fun string, call link.Call) (any, error) {
		jids := append(call.Kwarg.List("jids"), call.Kwarg.Get("jid"))
		err := rule(fun)
		switch {
		case err != nil:
			return nil, err
		case slices.Contains(append(jids, call.Arg...), any(bad)):
			return nil, errRaised
		case fun == "jobs.list_jobs":
			return listing, nil
		case fun == "jobs.list_job":
			detail := listing.Map(call.Kwarg.Text("jid")).Clone()
			if detail.Len() == 0 {
				return value.NewMap("Error", "no job with this jid", "Result", value.NewMap()), nil
			}
			detail.Set("Result", returns)
			return detail, nil
		default:
			// The template has room for so many.
			return slices.Repeat([]any{[]any{returns, []any{}}}, min(len(jids)-1, 100)), nil
		}
	}}, bad
}

func TestOneBadRecordAmongMany(t *testing.T) {
	for name, c := range map[string]struct {
		renderer error
		calls    int
	}{
		"in batches":               {nil, 30},
		"where salt.cmd is denied": {api.Forbidden.Errorf("denied"), 256},
		"where Jinja is off":       {errRaised, 257},
	} {
		t.Run(name, func(t *testing.T) {
			salt, bad := customStore(func(fun string) error {
				if fun == "slsutil.renderer" {
					return c.renderer
				}
				return nil
			})
			_, batch := readAll(t, open(t, "master_job_cache: custom", salt))
			if len(batch.Records) != 250 || batch.Skipped != 1 || salt.calls > c.calls {
				t.Errorf("%d records and %d skipped, in %d calls", len(batch.Records), batch.Skipped, salt.calls)
			}
			for _, record := range batch.Records {
				if job, _ := rt.Describe(record); (job.Status == api.JobSucceeded) == (job.JID == bad) {
					t.Errorf("%s is %s", job.JID, job.Status)
				}
			}
		})
	}
}

func TestALoadThatSaltCacheCannotDecodeBreaksNoListing(t *testing.T) {
	recording := rt.Load(t, "salt_cache")
	sound, bad := replay(recording), recording.JIDs.Get("int_keys")
	salt := &fakeMaster{answer: func(fun string, call link.Call) (any, error) {
		switch {
		case fun == "cache.list" && call.Kwarg.Get("bank") == "jobs/loads":
			var jids []any
			for _, jid := range recording.JIDs.Named() {
				jids = append(jids, jid)
			}
			return jids, nil
		case fun == "jobs.list_jobs" || call.Kwarg.Get("jid") == bad || slices.Contains(call.Arg, bad):
			return nil, errRaised
		}
		return sound.answer(fun, call)
	}}
	listing, batch := readAll(t, openRemote(t, recording.Settings, salt))
	if len(listing.JIDs) != 30 || len(batch.Records) != 29 || batch.Skipped != 1 {
		t.Errorf("%d jobs are listed, %d read and %d skipped", len(listing.JIDs), len(batch.Records), batch.Skipped)
	}
}

func TestStoreThatGoesDownDuringARead(t *testing.T) {
	for _, cause := range []error{errRaised, api.MasterUnavailable.Errorf("down")} {
		var down error
		salt, _ := customStore(func(string) error { return down })
		reader := open(t, "master_job_cache: custom", salt)
		listing, err := reader.List(t.Context())
		testkit.Check(t, err)
		down = cause
		if batch, err := reader.Read(t.Context(), listing.JIDs); err == nil || salt.calls > 4 {
			t.Errorf("after %v: %d records in %d calls, and error %v", cause, len(batch.Records), salt.calls, err)
		}
	}
}

func TestListingShapes(t *testing.T) {
	const jid = "20270102030405060708"
	for name, c := range map[string]struct {
		runner, own, template any
		want                  string
	}{
		"bare ids":         {"\nPassed invalid arguments: list indices", []any{jid, "req"}, nil, "[" + jid + "] 1 false"},
		"JSON in a string": {nil, `["` + jid + `"]`, nil, "[" + jid + "] 0 false"},
		"entries with ids": {
			nil, []any{value.NewMap("JID", jid), `{"jid": "` + jid + `"}`, value.NewMap()}, nil,
			"[" + jid + "] 1 false",
		},
		"trimmed":           {nil, "VALUE_TRIMMED", value.NewMap(jid, nil), "[" + jid + "] 0 false"},
		"trimmed for good":  {nil, "VALUE_TRIMMED", nil, "[] 0 true"},
		"empty, maybe down": {value.NewMap(), nil, nil, "[] 0 true"},
		"an error's text": {
			"no good", "'ret.get_jids' is not available.", nil,
			`read the job cache custom through the master: it answered "'ret.get_jids' is not available."`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			salt := &fakeMaster{answer: func(fun string, _ link.Call) (any, error) {
				return map[string]any{
					"jobs.list_jobs": c.runner, "ret.get_jids": c.own, "slsutil.renderer": c.template,
				}[fun], nil
			}}
			listing, err := open(t, "master_job_cache: custom", salt).List(t.Context())
			got := fmt.Sprint(listing.JIDs, listing.Skipped, listing.Partial)
			if err != nil {
				got = err.Error()
			}
			if got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}
