package integration_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/internal/fleet/fleettest"
	"github.com/saltgate/saltgate/openapi/client"
)

// keyLab is a master whose pending keys have ids that would match one another as globs or lists.
type keyLab struct {
	*testing.T
	admin, webops *lab.Client
}

func offerKeys(t *testing.T, master *lab.Master) {
	t.Helper()
	root := fleettest.Master(master.ConfigDir)
	honest, err := fleettest.NewKey()
	lab.Check(t, err)
	for _, id := range []string{"a", "b", "a,b", "a*", "[ab]", "mac mini%", "c"} {
		lab.Check(t, fleettest.Write(root.KeyPath("minions_pre", id), honest))
	}
	impostor, err := fleettest.NewKey()
	lab.Check(t, err)
	lab.Check(t, fleettest.Write(root.KeyPath("minions_denied", "a"), impostor))
}

func (k keyLab) keys(status client.ListKeysParamsStatus) (ids string, fingerprints map[string]string) {
	k.Helper()
	var all []string
	fingerprints = map[string]string{}
	for params := (client.ListKeysParams{Status: &status, Limit: new(4)}); ; {
		reply, err := k.admin.ListKeysWithResponse(k.Context(), &params)
		lab.Check(k, err)
		if reply.JSON200 == nil {
			k.Fatalf("listing keys: %s", reply.Body)
		}
		for _, key := range reply.JSON200.Items {
			all, fingerprints[key.ID] = append(all, key.ID), *key.Fingerprint
		}
		params.Cursor = reply.JSON200.NextCursor
		if params.Cursor == nil {
			return strings.Join(all, " "), fingerprints
		}
	}
}

func (k keyLab) expect(status client.ListKeysParamsStatus, want string) {
	k.Helper()
	if got, _ := k.keys(status); got != want {
		k.Errorf("the %s keys are %q, want %q", status, got, want)
	}
}

func (k keyLab) send(who *lab.Client, method, id, rest string, status int) {
	k.Helper()
	path, body := "/api/v1/keys/"+url.PathEscape(id), rest
	if method == http.MethodDelete {
		path, body = path+rest, ""
	}
	if got := who.Do(method, path, body); got.Status != status {
		k.Errorf("%s %s %s gives %d, want %d: %s", method, id, rest, got.Status, status, got.Body)
	}
}

// dialect sends a request of the salt-api dialect, and gives its answer without white space.
func (k keyLab) dialect(method, path, body string) string {
	k.Helper()
	var answer json.RawMessage
	lab.Check(k, json.Unmarshal(k.admin.Do(method, path, body, "X-Auth-Token: "+k.admin.Token).Body, &answer))
	compact, err := json.Marshal(answer)
	lab.Check(k, err)
	return string(compact)
}

func TestKeysChangeByExactID(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{Minions: lab.NoMinions})
	offerKeys(t, l.Master)
	checkKeys(t, l.Gateway)
}

func checkKeys(t *testing.T, gateway *lab.Gateway) {
	t.Helper()
	const accept, reject = `{"status": "accepted"}`, `{"status": "rejected"}`
	const put, remove = http.MethodPut, http.MethodDelete
	k := keyLab{t, gateway.Login(t, "admin"), gateway.Login(t, "webops")}
	_, pending := k.keys("pending")
	_, denied := k.keys("denied")
	with := func(body, fingerprint string) string {
		return fmt.Sprintf(`%s, "fingerprint": %q}`, strings.TrimSuffix(body, "}"), fingerprint)
	}
	const finger = `{"client": "wheel", "fun": "key.finger", "match": "b", "hash_type": "sha256"}`
	own := k.dialect(http.MethodPost, "/", finger)
	if !strings.Contains(own, `"`+pending["b"]+`"`) {
		t.Errorf("the fingerprint of b is %s, and the master says %s", pending["b"], own)
	}

	for _, id := range []string{"b", "ghost"} {
		k.send(k.webops, put, id, accept, 403)
		k.send(k.webops, remove, id, "?fingerprint=00", 403)
	}
	k.send(k.admin, put, "*", accept, 404)
	k.send(k.admin, remove, "../master.pub", "", 404)
	k.send(k.admin, put, "b", with(accept, denied["a"]), 412)
	k.send(k.admin, put, "b", with(accept, ""), 400)
	k.send(k.admin, remove, "b", "?fingerprint=", 400)
	k.send(k.admin, put, "b", `{"status": "pending"}`, 400)
	k.send(k.admin, put, "b", `{"status": "accepted", "from_status": "rejected"}`, 412)
	k.send(k.admin, put, "b", `{"status": "accepted", "from_status": "lost"}`, 400)
	k.send(k.admin, remove, "b", "?status=accepted", 412)
	k.expect("accepted", "")

	k.send(k.admin, put, "a,b", with(accept, strings.ToUpper(pending["a,b"])), 200)
	k.send(k.admin, put, "a*", accept, 200)
	k.send(k.admin, put, "a*", accept, 200)
	k.send(k.admin, put, "[ab]", `{"status": "rejected", "from_status": "pending"}`, 200)
	k.send(k.admin, remove, "mac mini%", "?status=pending", 204)
	k.expect("accepted", "a* a,b")
	k.expect("rejected", "[ab]")
	k.expect("pending", "a b c")

	k.send(k.admin, put, "a", accept, 200)
	k.send(k.admin, put, "a", with(reject, denied["a"]), 409)
	k.expect("denied", "a")
	k.send(k.admin, remove, "a", "?fingerprint="+denied["a"], 204)
	k.send(k.admin, put, "[ab]", accept, 200)
	k.send(k.admin, remove, "a*", "", 204)
	k.expect("denied", "")
	k.expect("accepted", "[ab] a a,b")
	k.checkDialectListsAtOnce()
}

func (k keyLab) checkDialectListsAtOnce() {
	for _, step := range []struct{ fun, id, accepted, pending string }{
		{"key.accept", "b", `["[ab]","a","a,b","b"]`, `["c"]`},
		{"key.accept", "c", `["[ab]","a","a,b","b","c"]`, `[]`},
		{"key.delete", "b", `["[ab]","a","a,b","c"]`, `[]`},
	} {
		k.dialect(http.MethodPost, "/", fmt.Sprintf(`{"client": "wheel", "fun": %q, "match": %q}`, step.fun, step.id))
		listings := []string{
			k.dialect(http.MethodGet, "/keys", ""),
			k.dialect(http.MethodPost, "/", `{"client": "wheel", "fun": "key.list_all"}`),
		}
		for _, listing := range listings {
			if !strings.Contains(listing, `"minions":`+step.accepted) ||
				!strings.Contains(listing, `"minions_pre":`+step.pending) {
				k.Errorf("after %s %s the keys are %s", step.fun, step.id, listing)
			}
		}
	}
}
