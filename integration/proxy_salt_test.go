//go:build salt

package integration_test

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/contract"
	"github.com/saltgate/saltgate/integration/lab"
)

func TestOverSaltAPI(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{SaltAPI: true, Gateway: lab.GatewayOptions{Proxy: true}})
	admin := l.Login(t, "admin")

	t.Run("the contract", func(t *testing.T) {
		// Through salt-api, only the extension can tell a file's time, size and ETag.
		needExtension := []string{"files/detail", "files/runner-detail"}
		replayContract(t, l.Gateway.URL, func(c contract.Case) bool { return !slices.Contains(needExtension, c.ID()) })
	})

	t.Run("a return that ends the upstream's stream still arrives", func(t *testing.T) {
		job := admin.Do(http.MethodPost, "/api/v1/jobs",
			`{"fun": "slsutil.deserialize", "arg": ["yaml", "!!binary /w=="], "tgt": "web1", "wait": true}`)
		if !bytes.Contains(job.Body, []byte(`{"$bytes":"/w=="}`)) {
			t.Errorf("got %d %s", job.Status, job.Body)
		}
		lab.Eventually(t, "the history is current again", l.Gateway.Ready)
		wantEcho(t, admin, "after the gap")
	})

	t.Run("a restart of the master", func(t *testing.T) {
		lab.Check(t, l.Restart(t.Context()))
		lab.Eventually(t, "the gateway is ready again", l.Gateway.Ready)
		wantEcho(t, admin, "after the restart")
	})
}

const masterWithSecrets = `request_channel_tries: 3
sharedsecret: hunter2-shared
mysql.pass: hunter2-mysql
gitfs_remotes: [{'file://$ROOT/repo': [password: hunter2-git]}]
master_tops: {unloaded: {password: hunter2-tops}}
external_auth:
  file:
    ^filename: $ROOT/users
    ^unused: hunter2-eauth
    admin: ['.*', '@runner', '@wheel', '@jobs', '@events']
`

func TestTheProxyLinkReadsNoSecretAndSendsNoCallThatCouldRunTwice(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{
		Minions: lab.NoMinions, MasterConfig: masterWithSecrets, Gateway: lab.GatewayOptions{Proxy: true},
	})
	cache, reports := os.DirFS(l.Path("master/var/cache/salt/master/jobs")), 0
	lab.Check(t, fs.WalkDir(cache, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != "return.p" {
			return err
		}
		result, err := fs.ReadFile(cache, path)
		reports += bytes.Count(result, []byte(`"prod-db": "G@role:db and G@env:prod"`))
		if bytes.Contains(result, []byte("hunter2")) {
			t.Errorf("the job cache has a secret: %q", result)
		}
		return err
	}))
	if reports == 0 {
		t.Error("the settings that saltgate has read were not found in the job cache")
	}

	admin := l.Login(t, "admin")
	calls := []string{
		`{"kind": "runner", "fun": "test.arg"}`, `{"kind": "wheel", "fun": "key.list", "kwarg": {"match": "all"}}`,
	}
	for _, call := range calls {
		wantProblem(t, admin.Do(http.MethodPost, "/api/v1/jobs", call), api.Unsupported, "request_channel_tries: 1")
	}
	wantStatus(t, admin.Do(http.MethodGet, "/api/v1/keys", ""), http.StatusOK)

	lab.Check(t, l.Configure(""))
	lab.Check(t, l.Restart(t.Context()))
	lab.Eventually(t, "the runner to be accepted", func() bool {
		return admin.Do(http.MethodPost, "/api/v1/jobs", calls[0]).Status < http.StatusMultipleChoices
	})
}

func TestListingFunctionsLeavesTheStreamsOfSaltAPIOpen(t *testing.T) {
	t.Parallel()
	const module = `def send(data=b"\xff", wait=float("inf")):
    "Sends."
`
	l := lab.Start(t, lab.Options{
		Minions: 1, SaltAPI: true, MasterConfig: "runner_dirs: [$ROOT/own/modules]",
		MinionConfig: "module_dirs: [$ROOT/own]",
		Files:        map[string]string{"own/modules/raw.py": module},
	})
	reply, err := http.Post(l.APIURL+"/login", "application/json", strings.NewReader("{"+apiCredentials("admin")+"}"))
	lab.Check(t, err)
	lab.Check(t, reply.Body.Close())
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, l.APIURL+"/events", nil)
	lab.Check(t, err)
	request.Header = http.Header{"X-Auth-Token": {reply.Header.Get("X-Auth-Token")}, "Accept": {"*/*"}}
	stream, err := contract.OpenEvents(request)
	lab.Check(t, err)
	defer stream.Close()
	c := jobsAs(t, l, "admin")
	// streamEnd gives the error with which the stream ends before it brings a later job.
	streamEnd := func() error {
		jid := c.submit(`{"fun": "test.ping", "tgt": "web1", "wait": true}`).JID
		for {
			event, err := stream.Next()
			if err != nil || strings.Contains(event.Text("tag"), jid+"/ret") {
				return err
			}
		}
	}
	lab.Check(t, streamEnd())

	for _, kind := range []string{"local", "runner"} {
		var list api.FunctionList
		got := c.get("/functions?prefix=raw.&kind=" + kind)
		lab.Check(t, json.Unmarshal(got.Body, &list))
		if len(list.Items) != 1 || list.Items[0].Signature == nil || *list.Items[0].Signature != `(data=b'\xff', wait=inf)` {
			t.Errorf("the %s functions are %s", kind, got.Body)
		}
	}
	// A runner's keyword makes saltgate ask for its signature.
	apiLogin(t, l.Gateway, "admin").run(`[{"client": "runner", "fun": "raw.send", "data": "x", "unknown": 1}]`, `[null]`)
	lab.Check(t, streamEnd())

	c.submit(`{"fun": "sys.argspec", "arg": ["raw"], "tgt": "web1", "wait": true}`)
	if streamEnd() == nil {
		t.Error("bytes no longer end salt-api's stream, so this test shows nothing")
	}
}
