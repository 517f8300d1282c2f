package integration_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/internal/salt/config"
)

func echoJob(text string) string {
	return fmt.Sprintf(`{"fun": "test.echo", "arg": [%q], "tgt": "web1", "wait": true}`, text)
}

func wantFault(t *testing.T, response lab.Response, code api.Code) {
	t.Helper()
	var problem api.Problem
	lab.Check(t, json.Unmarshal(response.Body, &problem))
	if response.Status != code.Status() || problem.Code != code {
		t.Errorf("got %d %s, want %s", response.Status, response.Body, code)
	}
}

func wantEcho(t *testing.T, c *lab.Client, text string) {
	t.Helper()
	response := c.Do(http.MethodPost, "/api/v1/jobs", echoJob(text))
	var job struct{ Status any }
	lab.Check(t, json.Unmarshal(response.Body, &job))
	if job.Status != string(api.JobSucceeded) {
		t.Fatalf("got %d %s", response.Status, response.Body)
	}
}

// echoes counts the jobs in the history that echo the text.
func echoes(t *testing.T, c *lab.Client, text string) (count int) {
	t.Helper()
	var list api.JobList
	lab.Check(t, json.Unmarshal(c.Do(http.MethodGet, "/api/v1/jobs?fun=test.echo", "").Body, &list))
	for _, job := range list.Items {
		if bytes.Contains(job.Arg, []byte(text)) {
			count++
		}
	}
	return count
}

func TestMasterDownAndBackAgain(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{Minions: 1})
	admin := l.Login(t, "admin")
	wantEcho(t, admin, "before")

	lab.Check(t, l.Stop())
	lab.Eventually(t, "the gateway is not ready", func() bool { return !l.Gateway.Ready() })
	bodies := []string{
		echoJob("refused"),
		`{"kind": "runner", "fun": "test.arg"}`,
		`{"kind": "wheel", "fun": "key.list_all"}`,
	}
	for _, body := range bodies {
		wantFault(t, admin.Do(http.MethodPost, "/api/v1/jobs", body), api.MasterUnavailable)
	}
	login := l.Anonymous(t).Do(http.MethodPost, "/api/v1/login", `{"username": "admin", "password": "admin"}`)
	wantFault(t, login, api.MasterUnavailable)
	if admin.Do(http.MethodGet, "/healthz", "").Status != http.StatusOK {
		t.Error("without a master the gateway must stay alive")
	}
	if echoes(t, admin, "before") != 1 {
		t.Error("the history is not served while the master is down")
	}

	lab.Check(t, l.Restart(t.Context()))
	lab.Eventually(t, "the gateway is ready again", l.Gateway.Ready)
	wantEcho(t, admin, "after")
	if echoes(t, admin, "refused") != 0 {
		t.Error("a refused job ran when the master came back")
	}
}

// stallingRelay passes requests to the master, and loses the reply to each that holds a word.
type stallingRelay struct {
	master, word string
	stalled      atomic.Int64
}

func (r *stallingRelay) serve(listener net.Listener) {
	for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
		go r.relay(client)
	}
}

func (r *stallingRelay) relay(client net.Conn) {
	defer client.Close()
	master, err := net.Dial("tcp", r.master)
	if err != nil {
		return
	}
	defer master.Close()
	var mute atomic.Bool
	go func() {
		_, _ = io.Copy(writerFunc(func(p []byte) (int, error) {
			if mute.Load() {
				return len(p), nil
			}
			return client.Write(p)
		}), master)
	}()
	_, _ = io.Copy(writerFunc(func(p []byte) (int, error) {
		if bytes.Contains(p, []byte(r.word)) {
			mute.Store(true)
			r.stalled.Add(1)
		}
		return master.Write(p)
	}), client)
}

type writerFunc func(p []byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestAStalledPublishIsUnknownAndRunsOnce(t *testing.T) {
	t.Parallel()
	m, err := lab.StartMaster(t.Context(), lab.Options{Minions: 1})
	lab.Check(t, err)
	t.Cleanup(m.Close)
	settings, err := config.Load(m.ConfigDir)
	lab.Check(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	lab.Check(t, err)
	defer listener.Close()
	relay := &stallingRelay{master: net.JoinHostPort("127.0.0.1", strconv.Itoa(settings.RetPort)), word: "only-once"}
	go relay.serve(listener)

	// The running master does not read its configuration again, so only the gateway takes the relay's port.
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	lab.Check(t, m.Configure("ret_port: "+port))
	gateway, err := m.StartGateway(t.Context(), lab.GatewayOptions{Args: []string{"--master-timeout", "5s"}})
	lab.Check(t, err)
	t.Cleanup(gateway.Close)
	admin := gateway.Login(t, "admin")

	wantFault(t, admin.Do(http.MethodPost, "/api/v1/jobs", echoJob(relay.word)), api.OutcomeUnknown)
	wantEcho(t, admin, "the next job")
	if sent, ran := relay.stalled.Load(), echoes(t, admin, relay.word); sent != 1 || ran != 1 {
		t.Errorf("the job was sent %d times, and the history has it %d times", sent, ran)
	}
}

func TestServeRefusesAConfigurationThatItCannotFollow(t *testing.T) {
	t.Parallel()
	m, err := lab.StartMaster(t.Context(), lab.Options{Minions: lab.NoMinions})
	lab.Check(t, err)
	t.Cleanup(m.Close)
	for settings, want := range map[string]string{
		"transport: ws":              "--upstream",
		"timeout: 1\ntimeout: 2":     "lab.conf: line 2",
		"ret_port: sdb://vault/port": "sdb://",
	} {
		lab.Check(t, m.Configure(settings))
		serve, err := lab.Saltgate(t.Context(), "serve", "--master-config", m.ConfigDir, "--listen", "127.0.0.1:0")
		lab.Check(t, err)
		if printed, err := serve.CombinedOutput(); err == nil || !strings.Contains(string(printed), want) {
			t.Errorf("%q gave %v and printed %s", settings, err, printed)
		}
	}
}

func TestAnEditToTheMastersFilesNeedsNoRestart(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{Minions: 1})
	admin := l.Login(t, "admin")
	lab.Check(t, l.Configure("netapi_enable_clients: [wheel]"))
	lab.Eventually(t, "the local client is disabled", func() bool {
		response := admin.Do(http.MethodPost, "/api/v1/jobs", echoJob("disabled?"))
		return response.Status == http.StatusForbidden && bytes.Contains(response.Body, []byte("netapi_enable_clients"))
	})
}
