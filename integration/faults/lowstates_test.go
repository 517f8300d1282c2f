package faults_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/saltgate/saltgate/integration/lab"
)

// lowstates gives the fields of each kind of client, with values that suit them. The dialect has no document.
func lowstates() map[string]map[string][]any {
	yes := []any{true, false}
	return map[string]map[string][]any{
		"local": {
			"client": {"local", "local_async", "local_batch", "local_subset"},
			"fun":    {"test.arg", []any{"test.ping", "test.arg"}}, "tgt": {"*"},
			"arg": {[]any{}, []any{[]any{}, []any{1}}}, "kwarg": {map[string]any{"a": 1}},
			"tgt_type": {"glob", "compound"}, "delimiter": {":"},
			"timeout": {5}, "gather_job_timeout": {5}, "full_return": yes,
			"expect_minions": yes, "metadata": {map[string]any{}}, "jid": {""}, "nocache": yes,
			"ret": {""}, "subset": {1}, "batch": {"50%", 1}, "batch_wait": {0}, "failhard": yes, "raw": yes,
		},
		"runner": {
			"client": {"runner", "runner_async"},
			"fun":    {"jobs.list_jobs", "jobs.lookup_jid", "jobs.list_job", "fileserver.file_list", "cache.grains"},
			"arg":    {[]any{}}, "kwarg": {map[string]any{}}, "timeout": {5},
			"full_return": yes, "jid": {"20270102030405000006"}, "search_function": {"test.*"},
			"search_metadata": {map[string]any{}}, "start_time": {"2027-01-02"},
			"saltenv": {"base"}, "detail": yes, "tgt": {"*"}, "tgt_type": {"glob"},
		},
		"wheel": {
			"client": {"wheel", "wheel_async"}, "fun": {"key.list_all", "key.finger", "key.list"},
			"arg": {[]any{}}, "kwarg": {map[string]any{}}, "match": {"web*"},
		},
	}
}

// In the dialect a 500 also reports the master's failures, so only saltgate's own is looked for.
func TestGeneratedLowstatesNeverFailInTheGateway(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{Minions: 2, Simulator: true, Files: someFiles})
	admin := login(t, l.Gateway, "admin")
	for kind, values := range lowstates() {
		schema := openapi3.NewObjectSchema().WithRequired([]string{"client", "fun"})
		for field := range values {
			schema.WithProperty(field, openapi3.NewSchema())
		}
		g, succeeded := generator{Rand: seeded(kind), real: values, oddity: 0.2}, 0
		for range sized(80, 3000) {
			body := g.json("", schema)
			ctx, hangUp := context.WithTimeout(t.Context(), time.Second) // It may ask to wait a day.
			a := admin.send(ctx, "POST /", strings.NewReader(body))
			hangUp()
			switch {
			case a.ok():
				succeeded++
			case errors.Is(a.err, context.DeadlineExceeded):
			case a.err != nil,
				a.Status == http.StatusInternalServerError && strings.Contains(string(a.Body), "unexpected error"):
				t.Errorf("%.600s: %v", body, a)
			}
		}
		if succeeded == 0 {
			t.Errorf("no lowstate for %s was good", kind)
		}
	}
	wantNoPanic(t, l.Gateway)
}
