package faults_test

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/openapi"
)

var someFiles = map[string]string{
	"srv/salt/top.sls":       "base: {'web*': [app]}",
	"srv/salt/app/init.sls":  "fine: test.succeed_with_changes\nbroken: test.fail_without_changes",
	"srv/salt/app/large.txt": strings.Repeat("a line of text\n", 1000),
}

// documented gives every operation. Writes come first, so that reads meet what they stored, and deletions last.
func documented(t testing.TB) (all []operation) {
	document, err := openapi3.NewLoader().LoadFromData(openapi.Document)
	lab.Check(t, err)
	for path, item := range document.Paths.Map() {
		for method, o := range item.Operations() {
			all = append(all, operation{method, path, o})
		}
	}
	slices.SortFunc(all, func(a, b operation) int { return strings.Compare(a.String(), b.String()) })
	slices.Reverse(all) // PUT, POST, HEAD, GET, DELETE
	return all
}

// realValues makes things for requests to name.
func realValues(admin caller) map[string][]any {
	jid := func(body string) any { return must[api.Job](admin, "POST /api/v1/jobs", body).JID }
	jids := []any{
		jid(`{"fun": "state.apply", "tgt": "*", "wait": true}`),
		jid(`{"fun": "test.ping", "tgt": "web1", "wait": true}`),
		jid(`{"kind": "runner", "fun": "test.arg", "wait": true}`), jid(`{"kind": "wheel", "fun": "key.list_all"}`),
	}
	types := []any{
		"glob", "glob", "glob", "glob", "compound", "compound", "list",
		"pcre", "grain", "grain_pcre", "pillar", "nodegroup", "ipcidr",
	}
	type created struct{ ID string }
	return map[string][]any{
		"jid": jids, "parent_jid": jids, "minion": {"web1"}, "id": {"web1", "db1"}, "/keys id": {"db1"},
		"/rollouts id": {must[created](admin, "POST /api/v1/rollouts",
			`{"fun": "test.ping", "tgt": "*", "batch_size": 1, "wait": true}`).ID},
		"/tokens id": {must[created](admin, "POST /api/v1/tokens", `{"name": "spare"}`).ID},
		"tgt":        {"*", "*", "*", "web1", "web1", "web1", "web1", "role:web", "webs", "G@role:web or db*"},
		"tgt_type":   types, "expr_form": {"glob"}, "match": {"glob"},
		"fun": {"test.ping", "test.arg", "state.apply"}, "/functions fun": {"test.ping"}, "prefix": {"test."},
		"arg": {[]any{}, []any{"app"}, []any{1, "a=b"}}, "kwarg": {map[string]any{"test": true}},
		"metadata": {map[string]any{"build": 1}}, "delimiter": {":", "|"},
		"batch_size": {1, "50%"}, "pause": {0}, "user": {"admin", "webops"},
		"name": {"one", "two", "three"}, "grain": {"role"}, "grains": {"role", "a:b"},
		"saltenv": {"base"}, "path": {"top.sls", "app", "app/large.txt", ""},
		"Range": {"bytes=1-5"}, "If-None-Match": {"*"}, "If-Match": {"*"},
		"Idempotency-Key": {"one", "two"}, "tag": {"salt/*"},
	}
}

func TestGeneratedRequestsGetDocumentedAnswers(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{Minions: 2, Files: someFiles})
	admin, webops := login(t, l.Gateway, "admin"), login(t, l.Gateway, "webops")
	values := realValues(admin)
	var logins []operation
	for _, o := range documented(t) {
		g := generator{Rand: seeded(o.String()), real: values}
		switch {
		case o.Security != nil && o.method == http.MethodPost:
			logins = append(logins, o)
		case o.path == "/logout":
			bombard(g, o, 4, func() caller { return login(t, l.Gateway, "viewer") })
		default:
			bombard(g, o, sized(40, 1000), func() caller { return pick(g.Rand, admin, admin, admin, webops) })
		}
	}
	// Failed logins are slow, and then throttled.
	for _, o := range logins {
		bombard(generator{Rand: seeded(o.String()), real: values}, o, sized(6, 60), func() caller { return admin })
	}
	wantNoPanic(t, l.Gateway)
}

func wantNoPanic(t *testing.T, g *lab.Gateway) {
	t.Helper()
	if _, report, panicked := strings.Cut(g.Log(), "panic"); panicked {
		t.Errorf("the gateway had a panic%.3000s", report)
	}
}

// bombard sends requests, of which some are odder than others. The lab's client holds each answer to the document.
func bombard(g generator, o operation, requests int, as func() caller) {
	var c caller
	statuses := map[int]int{}
	for i := range requests {
		c, g.oddity = as(), []float64{0, 0.05, 0.1, 0.3}[i%4]
		r := g.request(o)
		a := c.tryGenerated(r)
		statuses[a.Status]++
		if a.err != nil || a.Status == http.StatusInternalServerError {
			c.t.Errorf("%.600s %.600q %.600s: %v", r.route, r.headers, r.body, a)
		}
	}
	c.t.Log(o, statuses)
	if statuses[http.StatusBadRequest]+statuses[http.StatusNotFound] == requests {
		c.t.Errorf("no request got past the checks of %s: add to realValues what its parameters name", o)
	}
}

// tryGenerated hangs up on a request that asks to wait, which may rightly take a day.
func (c caller) tryGenerated(r generated) answer {
	patience := 2 * time.Minute
	waits := strings.Contains(r.body, `"wait": true`) || strings.Contains(r.route, "wait=")
	if waits {
		patience = time.Second
	}
	ctx, cancel := context.WithTimeout(c.t.Context(), patience)
	defer cancel()
	a := c.send(ctx, r.route, strings.NewReader(r.body), r.headers...)
	if waits && errors.Is(a.err, context.DeadlineExceeded) {
		return answer{}
	}
	return a
}
