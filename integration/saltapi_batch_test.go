package integration_test

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/normalize/value"
)

// batchTrace reads a function's events until count returns have come, as "+web1" for a start and "-web1" for an end.
func batchTrace(t *testing.T, next func() *value.Map, fun string, count int) string {
	t.Helper()
	var steps []string
	for count > 0 {
		event := next()
		switch data := event.Map("data"); {
		case data.Get("fun") != fun:
		case strings.HasSuffix(event.Text("tag"), "/new"):
			steps = append(steps, "+"+strings.Join(value.Strings(data.Get("tgt")), ",")+" as "+data.Text("user"))
		case data.Has("return"):
			steps = append(steps, "-"+data.Text("id"))
			count--
		}
	}
	return strings.Join(steps, " ")
}

func TestSaltAPIBatches(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{})
	const all = `"client": "local_batch", "tgt": "*", "fun": `

	t.Run("one at a time, each as the caller", func(t *testing.T) {
		admin := apiLogin(t, l.Gateway, "admin")
		next := admin.listen("/events")
		admin.run(`{`+all+`"test.echo", "arg": ["x"], "batch": "34%"}`,
			`[{"cache1": "x"}, {"db1": "x"}, {"web1": "x"}]`)
		got := batchTrace(t, next, "test.echo", 3)
		if got != "+cache1 as admin -cache1 +db1 as admin -db1 +web1 as admin -web1" {
			t.Error(got)
		}
	})
	t.Run("a window of two", func(t *testing.T) {
		admin := apiLogin(t, l.Gateway, "admin")
		next := admin.listen("/events")
		admin.run(`{`+all+`"test.true", "batch": 2}`,
			`{"<unordered>": [{"cache1": true}, {"db1": true}, {"web1": true}]}`)
		got := batchTrace(t, next, "test.true", 3)
		if !strings.HasPrefix(got, "+cache1,db1 as admin -") || strings.Count(got, "+") != 2 {
			t.Error(got)
		}
	})
	t.Run("failhard stops at the first failure", func(t *testing.T) {
		admin := apiLogin(t, l.Gateway, "admin")
		admin.run(`{`+all+`"test.retcode", "arg": [3], "batch": 1, "failhard": true, "raw": true}`,
			`[{"tag": "salt/job/<jid>/ret/cache1", "data": {"retcode": 3, "<more>": true}}]`)
		admin.run(`{`+all+`"test.retcode", "arg": [3], "batch": 1}`, `["<object>", "<object>", "<object>"]`)
	})
	t.Run("a function outside the ACL is refused", func(t *testing.T) {
		webops := apiLogin(t, l.Gateway, "webops")
		const forbidden = `{"client": "local_batch", "tgt": "web*", "fun": "cmd.run", "arg": ["true"]}`
		apiRefused(t, webops.send("POST", "/", forbidden), 401, "Authorization error")
		apiRefused(t, webops.send("POST", "/", `{"client": "local_subset", "tgt": "web*", "fun": "test.ping"}`),
			401, "Authorization error")
	})
	t.Run("it goes on when the client hangs up", func(t *testing.T) {
		admin := apiLogin(t, l.Gateway, "admin")
		next := admin.listen("/events")
		ctx, hangUp := context.WithCancel(t.Context())
		defer hangUp()
		body := strings.NewReader(`{` + all + `"test.version", "batch": 1, "batch_wait": 1}`)
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, l.Gateway.URL, body)
		lab.Check(t, err)
		request.Header = http.Header{"X-Auth-Token": {admin.hex}, "Content-Type": {"application/json"}}
		go admin.HTTP.Do(request) //nolint:errcheck // It is cancelled before any answer.
		batchTrace(t, next, "test.version", 1)
		hangUp()
		if got := batchTrace(t, next, "test.version", 2); !strings.HasSuffix(got, "-web1") {
			t.Error(got)
		}
	})
	t.Run("a minion that is down is left out", func(t *testing.T) {
		admin := apiLogin(t, l.Gateway, "admin")
		lab.Check(t, l.StopMinion("db1"))
		const quickly = `"test.ping", "tgt": "db1,web1", "tgt_type": "list", "timeout": 2, "gather_job_timeout": 2`
		admin.run(`{"client": "local_batch", "fun": `+quickly+`}`, `[{"web1": true}]`)
		admin.run(`{"client": "local_subset", "subset": 2, "fun": `+quickly+`}`, `[{"web1": true}]`)
		admin.run(`{"client": "local", "fun": `+quickly+`}`, `[{"web1": true, "db1": false}]`)
	})
}
