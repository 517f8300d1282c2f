package integration_test

import (
	"bytes"
	"fmt"
	"net/http"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
)

// awaitMetrics waits for whole lines of /metrics, each after the prefix saltgate_, and gives the text.
func awaitMetrics(t *testing.T, c *lab.Client, lines ...string) (text string) {
	t.Helper()
	for _, line := range lines {
		lab.Eventually(t, line, func() bool {
			text = string(c.Do(http.MethodGet, "/metrics", "").Body)
			return strings.Contains(text, "\nsaltgate_"+line+"\n")
		})
	}
	return text
}

func TestMetricsFollowWhatHappensAndNameNothing(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{Minions: 2})
	admin, anonymous := jobsAs(t, l, "admin"), l.Anonymous(t)
	job := admin.submit(`{"fun": "test.ping", "tgt": "web1", "wait": true}`)
	admin.submit(`{"fun": "test.exception", "tgt": "db1", "wait": true}`)
	admin.get("/jobs/" + job.JID + "/returns/web1")
	admin.Do(http.MethodGet, "/jobs/"+job.JID, "", "X-Auth-Token: "+admin.Token)
	for i := range 20 {
		for _, path := range []string{"/private%d", "/ws/private%d", "/docs/private%d", "/healthz/private%d"} {
			anonymous.Do(fmt.Sprint("PRIVATE", i), fmt.Sprintf(path, i), "")
		}
		response, err := http.Get(fmt.Sprint(l.Gateway.URL, "/api/v1/private", i))
		lab.Check(t, err)
		response.Body.Close()
	}
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, l.Gateway.URL+"/api/v1/events", nil)
	lab.Check(t, err)
	stream, err := admin.HTTP.Do(request)
	lab.Check(t, err)

	text := awaitMetrics(t, anonymous,
		`http_requests_total{code="200",method="POST",route="/api/v1/jobs"} 2`,
		`http_request_duration_seconds_count{method="GET",route="/api/v1/jobs/:jid/returns/:minion"} 1`,
		`http_requests_total{code="200",method="GET",route="/jobs"} 1`,
		`http_requests_total{code="404",method="GET",route="other"} 20`,
		`http_requests_total{code="405",method="OTHER",route="/ws"} 20`,
		`jobs_ended_total{kind="local",status="succeeded"} 1`, `jobs_ended_total{kind="local",status="failed"} 1`,
		`check_up{check="master"} 1`,
		`event_listeners 1`, `leader 1`, `index_current 1`, `jobs_running 0`, `index_backlog 0`)
	private := regexp.MustCompile(`(?i).*(private|admin|web1|db1|test\.ping|` + job.JID + `).*`)
	if found := private.FindString(text); found != "" {
		t.Errorf("a figure names something: %s", found)
	}
	lint := exec.CommandContext(t.Context(), lab.Tool("promtool"), "check", "metrics")
	lint.Stdin = strings.NewReader(text)
	if printed, err := lint.CombinedOutput(); err != nil {
		t.Errorf("promtool: %v: %s", err, printed)
	}

	stream.Body.Close()
	lab.Check(t, l.Stop())
	awaitMetrics(t, anonymous, `event_listeners 0`, `check_up{check="master"} 0`, `check_up{check="event_bus"} 0`,
		`bus_gaps_total 1`)
}

func TestMetricsAreForTheListedAddresses(t *testing.T) {
	wantProblem(t, lab.Shared(t).Anonymous(t).Do(http.MethodGet, "/metrics", "", "X-Forwarded-For: 192.0.2.1"),
		api.Forbidden, "through a proxy")
	c := lab.Start(t, lab.Options{Simulator: true, Minions: lab.NoMinions, Gateway: lab.GatewayOptions{
		Args: []string{"--metrics-from=192.0.2.0/24", "--trusted-proxies=127.0.0.1"},
	}}).Anonymous(t)
	wantProblem(t, c.Do(http.MethodGet, "/metrics", ""), api.Forbidden, "127.0.0.1 is not in --metrics-from")
	wantProblem(t, c.Do(http.MethodGet, "/metrics", "", "X-Forwarded-For: 198.51.100.1"),
		api.Forbidden, "--metrics-from")
	got := c.Do(http.MethodGet, "/metrics", "", "X-Forwarded-For: 192.0.2.1")
	if !bytes.Contains(got.Body, []byte("\ngo_goroutines ")) {
		t.Errorf("a listed address got %d: %.200s", got.Status, got.Body)
	}
}
