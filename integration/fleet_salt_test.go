//go:build salt

package integration_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/internal/fleet/fleettest"
	"github.com/saltgate/saltgate/internal/salt/release"
	"github.com/saltgate/saltgate/openapi/client"
)

func TestInventoryWorksOnTheProxyLink(t *testing.T) {
	t.Parallel()
	opts := lab.Options{Minions: 2, SaltAPI: true, Files: otherCache.Files, Gateway: lab.GatewayOptions{Proxy: true}}
	l := lab.Start(t, opts)
	checkInventoryViaMaster(t, l.Gateway)
	checkFunctions(t, l.Gateway)
}

func TestKeysChangeOnTheProxyLink(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{Minions: lab.NoMinions, SaltAPI: true, Gateway: lab.GatewayOptions{Proxy: true}})
	offerKeys(t, l.Master)
	checkKeys(t, l.Gateway)

	lab.Check(t, fleettest.Write(fleettest.Master(l.ConfigDir).KeyPath("minions_pre", "junk"), []byte("no key")))
	got := l.Login(t, "admin").Do(http.MethodPut, "/api/v1/keys/junk", `{"status": "accepted"}`)
	if got.Status != http.StatusConflict {
		t.Errorf("accepting a malformed key gives %s", got.Body)
	}
}

func TestScheduledHighstateSetsCompliance(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{
		Minions:      1,
		MinionConfig: "schedule: {check: {function: state.apply, seconds: 5, kwargs: {test: true}}}",
		Files: map[string]string{
			"srv/salt/top.sls":  "base: {'*': [base]}",
			"srv/salt/base.sls": "a: test.succeed_with_changes",
		},
	})
	admin := l.Login(t, "admin")
	lab.Eventually(t, "a scheduled dry run", func() bool {
		drifted := client.ListMinionsParams{Compliance: new(client.ListMinionsParamsCompliance("drifted"))}
		return minionIDs(t, admin, drifted) == "web1"
	})
}

func TestOnlyAWholeApplyClearsAFailure(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{
		Minions: 1, MasterConfig: "file_roots: {base: [$ROOT/srv/salt], dev: [$ROOT/srv/dev]}",
		Files: map[string]string{
			"srv/salt/top.sls": "base: {'*': [ok, bad]}",
			"srv/salt/ok.sls":  "ok: test.nop",
			"srv/salt/bad.sls": "bad: {cmd.run: [name: 'exit {{ pillar.get(\"code\", 1) }}']}",
			"srv/dev/top.sls":  "dev: {'*': [other]}", "srv/dev/other.sls": "other: test.nop",
		},
	})
	c := jobsAs(t, l, "admin")
	apply := func(kwarg string, want api.JobStatus) string {
		job := c.submit(`{"fun": "state.apply", "tgt": "web1", "kwarg": {%s}, "wait": true}`, kwarg)
		if string(job.Status) != string(want) {
			t.Fatalf("the run with %s is %s", kwarg, job.Status)
		}
		return job.JID
	}
	failed := apply(``, api.JobFailed)
	for _, altered := range []string{`"exclude": "bad"`, `"pillar": {"code": 0}`, `"saltenv": "dev"`} {
		apply(altered, api.JobSucceeded)
	}
	dryRun := apply(`"test": true`, api.JobSucceeded)
	lab.Eventually(t, "the dry run", func() bool { return minionNamed(t, c.Client, "web1").LastDryRun != nil })
	web1 := minionNamed(t, c.Client, "web1")
	if web1.LastHighstate.JID != failed || web1.LastApply.Status != "failed" ||
		web1.LastDryRun.JID != dryRun || web1.LastDryRun.Status != "drifted" {
		t.Errorf("got %+v, %+v and %+v", web1.LastHighstate, web1.LastApply, web1.LastDryRun)
	}

	lab.Check(t, l.WriteFile("srv/salt/bad.sls", "bad: test.nop"))
	mended := apply(``, api.JobSucceeded)
	lab.Eventually(t, "compliance", func() bool {
		last := minionNamed(t, c.Client, "web1").LastHighstate
		return last.JID == mended && last.Status == "compliant"
	})
}

func TestFunctionsHaveSignatures(t *testing.T) {
	admin := lab.Shared(t).Login(t, "admin")
	for query, want := range map[string]string{
		"prefix=test.echo":                "(text)",
		"kind=runner&prefix=cache.grains": "(tgt, tgt_type='glob', **kwargs)",
	} {
		got := admin.Do(http.MethodGet, "/api/v1/functions?"+query, "")
		if !strings.Contains(string(got.Body), `"signature":"`+want+`"`) {
			t.Errorf("%s: %.400s", query, got.Body)
		}
	}
}

func TestDialectAnswersFromTheInventoryAsSaltAPIWould(t *testing.T) {
	l := lab.Shared(t)
	admin := l.Login(t, "admin")
	result := func(body []byte) any {
		var answer struct{ Return [1]map[string]any }
		lab.Check(t, json.Unmarshal(body, &answer))
		if wheel, ok := answer.Return[0]["data"].(map[string]any); ok {
			return wheel["return"]
		}
		return answer.Return[0]
	}
	for _, call := range []string{
		`"client": "wheel", "fun": "key.list_all"`,
		`"client": "wheel", "fun": "key.list", "match": "acc"`,
		`"client": "wheel", "fun": "key.list", "match": "other"`,
		`"client": "wheel", "fun": "key.name_match", "match": "web*,*1"`,
		`"client": "wheel", "fun": "key.finger", "match": "*"`,
		`"client": "runner", "fun": "cache.grains", "tgt": "*"`,
		`"client": "runner", "fun": "cache.grains", "tgt": "nobody"`,
		`"client": "runner", "fun": "cache.grains", "tgt": ["web1", "ghost"], "tgt_type": "list"`,
		`"client": "runner", "fun": "cache.grains", "arg": ["prod-db", "nodegroup"]`,
	} {
		body := `[{` + call + `, "username": "admin", "password": "admin", "eauth": "file"}]`
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, l.APIURL+"/run",
			strings.NewReader(body))
		lab.Check(t, err)
		request.Header.Set("Content-Type", "application/json")
		response, err := http.DefaultClient.Do(request)
		lab.Check(t, err)
		var want json.RawMessage
		lab.Check(t, json.NewDecoder(response.Body).Decode(&want))
		lab.Check(t, response.Body.Close())
		if diff := cmp.Diff(result(want), result(admin.Do(http.MethodPost, "/run", body).Body)); diff != "" {
			t.Errorf("%s: %s", call, diff)
		}
	}
}

// The lab has no minion, as Salt 3008.7 still looks for a minion's key file when it verifies a request.
func TestKeysWithoutFoldersAreAskedFor(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{
		Release:      release.Newest.String(),
		Minions:      lab.NoMinions,
		MasterConfig: "keys.cache_driver: mmap_key\nmmap_key_size: 100",
	})
	k := keyLab{T: t, admin: l.Login(t, "admin")}
	k.expect("accepted", "")
	k.dialect(http.MethodPost, "/", `{"client": "wheel", "fun": "key.gen_accept", "id_": "web9"}`)
	_, fingerprints := k.keys("accepted")
	if ids := minionIDs(t, k.admin, client.ListMinionsParams{}); ids != "web9" || fingerprints["web9"] == "" {
		t.Fatalf("the minions are %q, and the fingerprints %v", ids, fingerprints)
	}
	rejection := `{"status": "rejected", "fingerprint": "` + fingerprints["web9"] + `"}`
	k.send(k.admin, http.MethodPut, "web9", rejection, http.StatusOK)
	k.expect("rejected", "web9")
	k.send(k.admin, http.MethodDelete, "web9", "", http.StatusNoContent)
	k.expect("rejected", "")
}
