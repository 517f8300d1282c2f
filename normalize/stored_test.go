package normalize_test

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	rt "github.com/saltgate/saltgate/internal/salt/jobcache/jobcachetest"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// The shapes of the returners that were not recorded, as their source gives them, and of custom ones.
func TestStoredShapes(t *testing.T) {
	const load = `{"fun": "test.echo", "arg": ["it's"], "tgt": "web1", "tgt_type": "glob", "user": "ann"}`
	const whole = `{"return": "it's", "retcode": 0, "success": true, "fun": "test.echo", "fun_args": ["it's"], ` +
		`"user": "ann", "jid": "1"}`
	quoted := func(text string) string { return string(value.JSON(text)) }
	for _, c := range []struct{ name, returner, loads, ret, want string }{
		{"JSON in strings", "custom", quoted(load), quoted(whole), `succeeded ["it's"] glob "it's"`},
		{
			"old field names", "custom", `{"fun": "test.echo", "fun_args": [1], "tgt": "web1", "expr_form": "list"}`,
			whole, `succeeded [1] list "it's"`,
		},
		{"a bare value", "custom", load, `{"os": "Debian"}`, `unknown ["it's"] glob {"os":"Debian"}`},
		{"no retcode", "sqlite3", load, `{"return": true}`, `unknown ["it's"] glob true`},
		{"no load", "odbc", "", whole, `unknown ["it's"]  "it's"`},
		{"a broken load", "custom", `"{\"fun"`, whole, `unknown ["it's"]  "it's"`},
		{
			"doubled quotes", "cassandra_cql", "",
			`{"return": "it''s", "retcode": 1, "fun": "a.b", "fun_args": ["''"]}`, `failed ["'"]  "it's"`,
		},
		{
			"full_ret as text", "couchbase", `{"fun": "a.b", "Minions": ["web1"]}`,
			`{"return": "x", "full_ret": ` + quoted(whole) + `}`, `unknown ["it's"]  "it's"`,
		},
		{
			"placeholders", "couchdb",
			`{"Function": "unknown-function", "Arguments": [], "Target": "unknown-target", "Target-type": "list", ` +
				`"User": "root"}`,
			whole, `unknown ["it's"]  "it's"`,
		},
		{
			"a pattern that looks like a list", "postgres_local_cache",
			`{"fun": "a.b", "arg": "[]", "tgt": "[1]", "tgt_type": "pcre"}`,
			`{"return": "3007.8", "retcode": 0}`, `unknown [] pcre "3007.8"`,
		},
		{
			"a minion that imitates a runner", "custom", load,
			`{"return": {"fun": "runner.a.b", "jid": "` + jid + `"}}`,
			`unknown ["it's"] glob {"fun":"runner.a.b","jid":"` + jid + `"}`,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			loads, _ := parse(t, "["+c.loads+"]").([]any)
			record, _, ok := normalize.CacheOf(c.returner).Record(normalize.Stored{
				JID: jid, Loads: loads, Returns: value.NewMap("web1", parse(t, c.ret)),
			})
			job, returns := rt.Describe(record)
			got := fmt.Sprintf("%s %s %s %s", job.Status, job.Arg, record.Load.TgtType, returns[0].Value)
			if got != c.want || !ok || record.Load.User == "root" {
				t.Errorf("got %s by %q, want %s", got, record.Load.User, c.want)
			}
		})
	}
}

func TestListedIDWithoutAKeyIsNoSuccess(t *testing.T) {
	stored := func(returner, load string) normalize.Record {
		returns := value.NewMap("web1", value.NewMap("return", true, "retcode", int64(0), "success", true))
		record, _, _ := normalize.CacheOf(returner).Record(normalize.Stored{
			JID: jid, Loads: []any{parse(t, load)}, Returns: returns,
		})
		return record
	}
	overwritten := stored("local_cache", `{"cmd": "_return", "fun": "test.ping", "Minions": ["web1"]}`)
	if job, _ := rt.Describe(overwritten); job.Status != "unknown" || job.Counts.Expected != nil {
		t.Errorf("without a target the job is %s, with %+v", job.Status, job.Counts)
	}
	for _, c := range []struct{ tgt, tgtType, want string }{
		{"web1,gone", "list", "incomplete"}, {"L@web1,gone", "compound", "incomplete"},
		{"web* or L@gone", "compound", "incomplete"},
		{"web1", "list", "succeeded"}, {"web* and not L@gone", "compound", "succeeded"},
		{"L@web1,db1 and G@role:web", "compound", "succeeded"},
	} {
		kept := stored("mysql", fmt.Sprintf(`{"fun": "test.ping", "tgt": %q, "tgt_type": %q}`, c.tgt, c.tgtType))
		if job, _ := rt.Describe(overwritten.Merge(kept)); string(job.Status) != c.want {
			t.Errorf("%s is %s, want %s", c.tgt, job.Status, c.want)
		}
	}
}

// printed stores a text as postgres_local_cache does, and reads it back.
func printed(text string) any {
	stored := normalize.Stored{JID: jid, Returns: value.NewMap("web1", value.NewMap("return", text))}
	record, _, _ := normalize.CacheOf("postgres_local_cache").Record(stored)
	return record.Returns[0].Value
}

func TestPrintedText(t *testing.T) {
	for text, want := range map[string]string{
		`(1,)`: `[1]`, `{80: (-1.5e-07, inf)}`: `{"80":[-1.5e-07,{"$float":"Infinity"}]}`, `None`: `null`,
		`OrderedDict([('a', OrderedDict())])`: `{"a":{}}`, `OrderedDict({'a': 1})`: `{"a":1}`,
		`[datetime.datetime(2020, 1, 2, 3, 4)]`: `["2020-01-02T03:04:00.000000"]`, `['\xe9\u200b']`: "[\"é\u200b\"]",
		`12`: `"12"`, `'quoted'`: `"'quoted'"`, `Nonesuch`: `"Nonesuch"`, `[ok] done`: `"[ok] done"`,
		`{"a": true}`: `"{\"a\": true}"`, `b`: `"b"`,
	} {
		if got := value.JSON(printed(text)); string(got) != want {
			t.Errorf("%s gave %s, want %s", text, got, want)
		}
	}
	checkProperty(t, func(t *rapid.T) {
		list := []any{anyValue(3).Draw(t, "value")}
		if got := printed(value.Str(list)); !value.Equal(got, list) {
			t.Fatalf("%s gave %s", value.Str(list), value.Repr(got))
		}
	})
}

func FuzzPrintedText(f *testing.F) {
	f.Add(`{'a': [1, (2.5, None)], 80: b'\xff', "it's": OrderedDict([('t', datetime.datetime(2020, 1, 2))])}`)
	f.Fuzz(func(t *testing.T, text string) {
		// Whatever is read can be kept in the index.
		_, err := normalize.UnpackReturn(normalize.Return{Value: printed(text)}.Pack())
		if err != nil && len(text) < value.MaxDepth/2 {
			t.Error(err)
		}
	})
}

func FuzzStoredJob(f *testing.F) {
	f.Add(`{"fun": ["a.b"], "arg": [["token=1"]], "tgt": "a,b", "tgt_type": "list"}`,
		`{"return": {"a.b": {"a_|-b_|-c_|-d": {"result": false}}}}`)
	f.Add(`{"Function": "runner.state.orch", "Target": "m"}`,
		`{"return": {"fun": "runner.state.orch", "jid": "`+jid+`", "return": {"data": {"m": []}}}}`)
	f.Fuzz(func(t *testing.T, load, ret string) {
		for _, returner := range []string{"custom", "mongo", "postgres_local_cache", "cassandra_cql"} {
			record, _, _ := normalize.CacheOf(returner).Record(normalize.Stored{
				JID: jid, Loads: []any{load}, Returns: value.NewMap("a", ret),
			})
			if job, returns := rt.Describe(record); job.Status == "succeeded" && returns[0].Status != "succeeded" {
				t.Errorf("%s: the job succeeded, and its return is %s", returner, returns[0].Status)
			}
			value.JSON(record.Detail())
		}
	})
}
