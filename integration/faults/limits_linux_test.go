package faults_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/saltgate/saltgate/integration/lab"
)

const (
	kib = 1 << 10
	mib = 1 << 20
	// memoryCap is what the gateway may take beyond what it has when idle.
	memoryCap = 512 * mib
	maxValues = 500_000
	// runaway, in seconds of CPU, is far above any refusal's cost, even under the race detector.
	runaway = 15
)

// excess is a request past a limit that the docs state.
type excess struct {
	what, route, body, header string
	status                    int
}

// values gives a JSON list of about so many values, of the kind that takes most memory for its bytes.
func values(count int) string { return "[" + strings.Repeat(`{"a":0},`, count/2) + "0]" }

func excesses() []excess {
	times := strings.Repeat
	job := func(fields string) string { return `{"fun": "test.ping", ` + fields + `}` }
	target := func(kind, tgt string) string { return fmt.Sprintf(`"tgt_type": %q, "tgt": %q`, kind, tgt) }
	laughs := "a0: &a0 [x]\n"
	for i := 1; i < 40; i++ {
		laughs += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	const yaml, form = "Content-Type: application/x-yaml", "Content-Type: application/x-www-form-urlencoded"
	all := []excess{
		{"headers", "GET /api/v1/me", "", "X-Padding: " + times("a", 140*kib), 431},
		{"a body", "POST /api/v1/jobs", times(" ", 16*mib+1), "", 413},
		{"a login", "POST /api/v1/login", times(" ", 64*kib+1), "", 413},
		{"nesting", "POST /api/v1/jobs", job(`"tgt": "*", "arg": ` + times("[", 100) + times("]", 100)), "", 400},
		{"nesting without end", "POST /api/v1/jobs", `{"arg": ` + times("[", 15*mib), "", 400},
		{"values", "POST /api/v1/jobs", job(`"tgt": "*", "arg": ` + values(maxValues)), "", 413},
		{
			"a body full of values", "POST /api/v1/jobs",
			job(`"tgt": "*", "arg": [` + times("{},", 5*mib) + "0]"), "", 413,
		},
		{"metadata", "POST /api/v1/jobs", job(`"tgt": "*", "metadata": {"a": "` + times("a", 16*kib) + `"}`), "", 413},
		{"a timeout", "POST /api/v1/jobs", job(`"tgt": "*", "timeout": 86401`), "", 400},
		{"an idempotency key", "POST /api/v1/jobs", job(`"tgt": "*"`), "Idempotency-Key: " + times("k", 256), 400},
		{"a pause", "POST /api/v1/rollouts", job(`"tgt": "*", "batch_size": 1, "pause": 86401`), "", 400},
		{"a token's life", "POST /api/v1/tokens", `{"name": "a", "expires_at": "9999-01-01T00:00:00Z"}`, "", 400},
		{"a page", "GET /api/v1/jobs?limit=1001", "", "", 400},
		{"a wait", "GET /api/v1/jobs/20270102030405000006?wait=61", "", "", 400},
		{"metadata filters", "GET /api/v1/jobs?metadata=a=1" + times("&metadata=b=2", 8), "", "", 400},
		{"event filters", "GET /api/v1/events?tag=a" + times("&tag=b", 100), "", "", 400},
		{"intervals", "GET /api/v1/stats/jobs?since=0001-01-02T00:00:00Z", "", "", 400},
		{"the dialect's body", "POST /run", times(" ", 16*mib+1), "", 413},
		{"the dialect's nesting", "POST /run", times("[", 15*mib), "", 400},
		{"the dialect's values", "POST /run", values(maxValues), "", 413},
		{"the dialect's body full of values", "POST /run", "[" + times("{},", 5*mib) + "0]", "", 413},
		{"YAML's nesting", "POST /run", times("[", 40*kib), yaml, 400},
		{"YAML's size", "POST /run", times("a", 4*mib+1), yaml, 400},
		{"YAML's values", "POST /run", "[" + times("a,", mib) + "a]", yaml, 413},
		{"the dialect's login", "POST /login", times(" ", 64*kib+1), "", 413},
		{"YAML's aliases", "POST /run", laughs, yaml, 400},
		{"a form's values", "POST /run", "arg=[" + times("a,", mib) + "a]", form, 413},
		{"a form's fields", "POST /run", times("a=1&", 3*mib), form, 413},
	}
	for what, tgt := range map[string]string{
		"a list":                      target("list", times("a,", mib)),
		"a compound":                  target("compound", times("a or ", mib)+"a"),
		"a glob":                      target("glob", times("*", 16*kib+1)),
		"a compound's words":          target("compound", times("a or ", 2000)+"a"),
		"parentheses":                 target("compound", times("( ", 65)+"a"+times(" )", 65)),
		"a pattern's parentheses":     target("pcre", times("(", 101)+"a"+times(")", 101)),
		"a grain's parts":             target("grain", times("a:", 64)+"a"),
		"a regular expression's time": target("pcre", `(.?)(?:\1?.?|.?\1?){200}(?<=\1\1\1\1\1.{9})`),
	} {
		all = append(all,
			excess{what, "POST /api/v1/jobs", job(tgt), "", 400},
			excess{what, "POST /api/v1/targets/preview", "{" + tgt + "}", "", 400})
	}
	return all
}

// spaces is a body without end.
type spaces struct{}

func (spaces) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = ' '
	}
	return len(p), nil
}

func TestInputPastALimitIsRefusedUnderAMemoryCap(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{Minions: 1, Simulator: true})
	admin := login(t, l.Gateway, "admin")
	admin.awaitRecovery()
	lab.Check(t, l.Gateway.CapMemory(memoryCap))
	before := l.Sim.Runs("web1", "test.ping")
	for _, e := range excesses() {
		c, headers := admin, strings.FieldsFunc(e.header, func(r rune) bool { return r == '\n' })
		if e.status == http.StatusRequestHeaderFieldsTooLarge {
			c = admin.unchecked() // net/http answers this itself, in plain text.
		}
		spent := admin.metric("process_cpu_seconds_total")
		if a := c.try(e.route, e.body, headers...); a.Status != e.status {
			t.Errorf("%s: %s got %v, want %d", e.what, e.route, a, e.status)
		}
		spent = admin.metric("process_cpu_seconds_total") - spent
		if spent > runaway {
			t.Errorf("%s: refusing it took %.0f seconds of CPU", e.what, spent)
		}
	}
	if l.Sim.Runs("web1", "test.ping") != before {
		t.Error("a refused job ran")
	}

	// Many at once would pass the cap together, if all were read.
	var callers sync.WaitGroup
	for i := range sized(8, 200) {
		callers.Go(func() {
			route := []string{"POST /api/v1/jobs", "POST /run"}[i%2]
			// A client that never stops sending may see the connection close before it sees the answer.
			a := admin.send(t.Context(), route, io.NopCloser(spaces{}))
			if a.err == nil && a.Status != http.StatusRequestEntityTooLarge && !a.turnedAway() {
				t.Errorf("a body without end got %v from %s", a, route)
			}
		})
	}
	callers.Wait()
	// So would bodies just within the limit on values, if all were decoded. A list is no request, which shows only
	// then.
	within := values(maxValues - 2)
	for i := range sized(4, 200) {
		callers.Go(func() {
			route := []string{"POST /api/v1/jobs", "POST /run"}[i%2]
			if a := admin.try(route, within); a.err == nil && a.Status != http.StatusBadRequest && !a.turnedAway() {
				t.Errorf("a body of many values got %v from %s", a, route)
			}
		})
	}
	callers.Wait()
	if a := admin.attempt(v1Wait); !a.ok() {
		t.Errorf("afterwards a job got %v", a.answer)
	}
}

func TestStrangersCannotKeepOutAUsersLargeRequest(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{Minions: 1, Simulator: true})
	admin := login(t, l.Gateway, "admin")
	admin.awaitRecovery()
	var strangers sync.WaitGroup
	defer strangers.Wait()
	for range 2 {
		body, sender := io.Pipe()
		defer sender.Close()
		strangers.Go(func() { admin.send(t.Context(), "POST /run", body, "X-Auth-Token: ") })
		// This is more than sockets hold, so the gateway has begun to read it.
		_, err := io.CopyN(sender, spaces{}, 15*mib)
		lab.Check(t, err)
	}
	for route, body := range map[string]string{
		"POST /api/v1/targets/preview": `{"tgt_type": "list", "tgt": [` +
			strings.Repeat(`"db1.example.com", `, 10_000) + `"web1"]}`,
		"POST /": `{"client": "local_async", "tgt": "web1", "fun": "test.ping"}` +
			strings.Repeat(" ", mib),
	} {
		if a := admin.try(route, body); !a.ok() {
			t.Errorf("%s got %v", route, a)
		}
	}
}
