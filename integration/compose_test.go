package integration_test

import (
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/contract"
	"github.com/saltgate/saltgate/integration/lab"
)

// visitor calls from an address of its own on the compose network.
type visitor struct {
	http.Client
	address string
}

func (c *composition) visitor() *visitor {
	address := c.network + "99"
	dialer := &net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(address)}}
	transport := &http.Transport{DialContext: dialer.DialContext, DisableKeepAlives: true}
	return &visitor{http.Client{Timeout: 2 * time.Minute, Transport: transport}, address}
}

// send gives "STATUS BODY", or the error.
func (v *visitor) send(method, url, token, body string) string {
	request, _ := http.NewRequest(method, url, strings.NewReader(body)) // The tests' URLs parse.
	request.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer " + token}}
	if method == http.MethodPost {
		request.Header.Set("X-Forwarded-For", "192.0.2.1") // The balancer must not pass this on.
	}
	response, err := v.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body) // Half an answer fails the test's own check.
	return fmt.Sprintf("%d %s", response.StatusCode, answer)
}

func (c *composition) startSaltgate(name string, port uint32) (*lab.Daemon, *lab.Gateway) {
	binary, err := lab.Binary()
	lab.Check(c.t, err)
	return c.start(name, binary), &lab.Gateway{URL: fmt.Sprintf("http://%s:%d", c.address(name), port)}
}

func TestComposeGivesTheDemoAndPublishesOnLoopbackAlone(t *testing.T) {
	t.Parallel()
	c := newComposition(t)
	for name, service := range c.services {
		if (len(service.Profiles) == 0) != (name == "demo") {
			t.Errorf("%s has the profiles %v", name, service.Profiles)
		}
		for _, port := range service.Ports {
			if port.HostIP != "127.0.0.1" {
				t.Errorf("%s is published on %q", name, port.HostIP)
			}
		}
	}
	process, demo := c.startSaltgate("demo", c.services["demo"].Ports[0].Target)
	process.Await(t, demo.Ready)
	const ping = `{"fun": "test.ping", "tgt": "web1", "wait": true}`
	job := demo.Login(t, "admin").Do(http.MethodPost, "/api/v1/jobs", ping)
	if !strings.Contains(string(job.Body), `"status":"succeeded"`) {
		t.Errorf("the job is %s", job.Body)
	}
}

func TestComposeProfileAsPlainProcesses(t *testing.T) {
	t.Parallel()
	c := newComposition(t)
	got := fmt.Sprint(slices.Sorted(maps.Keys(c.services)))
	if got != "[balancer db1 demo master postgres redis saltgate1 saltgate2 web1]" {
		t.Fatalf("this test does not run all of %s", got)
	}
	go lab.Binary() //nolint:errcheck // It builds while the servers start, and startSaltgate reports a failure.
	c.startStores()
	stopMaster, replicas := c.startSalt(), map[*lab.Daemon]*lab.Gateway{}
	for _, name := range []string{"saltgate1", "saltgate2"} {
		process, gateway := c.startSaltgate(name, 8000)
		replicas[process] = gateway
	}
	for process, gateway := range replicas {
		process.Await(t, gateway.Ready)
	}
	balancer := c.start("balancer", "")
	front := &lab.Gateway{
		URL: fmt.Sprintf("http://%s:%d", c.address("balancer"), c.services["balancer"].Ports[0].Target),
	}
	balancer.Await(t, front.Ready)
	admin, v := front.Login(t, "admin"), c.visitor()
	const ping = `{"fun": "test.ping", "tgt": "*", "wait": true}`

	for range 2 { // The replicas take turns.
		const highstate = `{"fun": "state.apply", "tgt": "*", "wait": true}`
		got := v.send(http.MethodPost, front.URL+"/api/v1/jobs", admin.Token, highstate)
		if !strings.Contains(got, `"expected":2,"succeeded":2`) {
			t.Fatalf("a highstate gave %s", got)
		}
	}
	trail := string(admin.Do(http.MethodGet, "/api/v1/audit", "").Body)
	if !strings.Contains(trail, `"`+v.address+`"`) || strings.Contains(trail, "192.0.2.1") {
		t.Errorf("the audit trail must have the client's true address: %s", trail)
	}
	awaitOutput(t, balancer, "request_id="+admin.Do(http.MethodGet, "/api/v1/me", "").Header.Get("X-Request-Id"))
	if got := v.send(http.MethodGet, front.URL+"/metrics", "", ""); !strings.HasPrefix(got, "404") {
		t.Errorf("/metrics through the balancer gave %.100s", got)
	}
	t.Run("streams and websockets pass", func(t *testing.T) { streamsPass(t, front, admin, ping) })
	if strings.Contains(balancer.Output(), admin.Token) {
		t.Error("the balancer logs tokens")
	}

	// A replica dies with a job's request in its hands.
	answer := make(chan string, 1)
	go func() {
		const sleep = `{"fun": "test.sleep", "arg": [600], "tgt": "web1", "wait": true}`
		answer <- v.send(http.MethodPost, front.URL+"/api/v1/jobs", admin.Token, sleep)
	}()
	sleeps := func() int {
		listed := v.send(http.MethodGet, front.URL+"/api/v1/jobs?fun=test.sleep", admin.Token, "")
		return strings.Count(listed, `"fun":"test.sleep"`)
	}
	lab.Eventually(t, "the job to start", func() bool { return sleeps() > 0 })
	busyReplica(t, v, replicas).Kill()
	if got := <-answer; !strings.HasPrefix(got, "502") {
		t.Errorf("the request that was cut off gave %.200s", got)
	}
	for range 2 { // The balancer has not yet noticed, and a refused connection goes on to the other.
		front.Login(t, "viewer")
	}
	lab.Eventually(t, "a job on the other replica", func() bool {
		return strings.Contains(v.send(http.MethodPost, front.URL+"/api/v1/jobs", admin.Token, ping), `"succeeded":2`)
	})
	if n := sleeps(); n != 1 {
		t.Errorf("the job was sent %d times", n)
	}

	logged := len(balancer.Output())
	stopMaster()
	balancer.Await(t, func() bool {
		return strings.Contains(balancer.Output()[logged:], "backend 'ready' has no server available")
	})
	wantProblem(t, admin.Do(http.MethodPost, "/api/v1/jobs", ping), api.MasterUnavailable, "")
}

// busyReplica finds the one that serves a request beside the scrape.
func busyReplica(t *testing.T, v *visitor, replicas map[*lab.Daemon]*lab.Gateway) *lab.Daemon {
	var busy []*lab.Daemon
	lab.Eventually(t, "one replica to be busy", func() bool {
		busy = slices.DeleteFunc(slices.Collect(maps.Keys(replicas)), func(d *lab.Daemon) bool {
			metrics := v.send(http.MethodGet, replicas[d].URL+"/metrics", "", "")
			return strings.Contains(metrics, "\nsaltgate_http_requests_in_flight 1\n")
		})
		return len(busy) == 1
	})
	return busy[0]
}

func streamsPass(t *testing.T, front *lab.Gateway, admin *lab.Client, job string) {
	typed := listenTo(t, front, admin, "")
	var raw []*contract.Stream
	streams := map[string]func(*http.Request) (*contract.Stream, error){
		"/events?token=": contract.OpenEvents,
		"/ws/":           contract.OpenSocket,
	}
	for path, open := range streams {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, front.URL+path+admin.Token, nil)
		lab.Check(t, err)
		stream, err := open(request)
		lab.Check(t, err)
		defer stream.Close()
		if stream.Next == nil {
			t.Fatalf("%s gave %s", path, stream.Response.Status)
		}
		raw = append(raw, stream)
	}
	admin.Do(http.MethodPost, "/api/v1/jobs", job)
	typed.until("test.ping", `"status":"succeeded"`)
	for _, stream := range raw {
		for tag := ""; !strings.HasSuffix(tag, "/ret/db1"); {
			event, err := stream.Next()
			lab.Check(t, err)
			tag = event.Text("tag")
		}
	}
}
