package integration_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/normalize/value"
)

const (
	hookSecret = "planted-webhook-secret"
	jobTypes   = "type=job_started&type=job_return&type=job_ended"
)

type eventLab struct{ *lab.Lab }

// TestEvents shares one lab. The later parts reconfigure and stop it.
func TestEvents(t *testing.T) {
	t.Parallel()
	l := eventLab{lab.Start(t, lab.Options{Minions: 2, Gateway: lab.GatewayOptions{
		Args: []string{"--log-level", "debug"},
		Env:  []string{"SALTGATE_WEBHOOK_SECRETS=an-older-webhook-secret," + hookSecret},
	}})}
	t.Run("jobs", l.jobs)
	t.Run("files", l.files)
	t.Run("resume", l.resume)
	t.Run("webhooks", l.webhooks)
	t.Run("a slow listener", l.slowListener)
	t.Run("a minion's forgeries", l.forgeries)
	t.Run("secrets", l.secrets)
	t.Run("minions and keys", l.minionsAndKeys)
	t.Run("a changed ACL", l.changedACL)
	t.Run("ends and gaps", l.endsAndGaps)
}

func (l eventLab) listen(t *testing.T, user, query string, lastID ...string) *listener {
	t.Helper()
	return listenTo(t, l.Gateway, l.Login(t, user), query, lastID...)
}

// hook fires a webhook as GitLab does, and gives its event's id.
func (l eventLab) hook(t *testing.T, path, body string) string {
	t.Helper()
	reply := l.Anonymous(t).Do("POST", "/hook/"+path, body, "X-Gitlab-Token: "+hookSecret)
	return apiExpect(t, reply, 200, `{"success": true, "<more>": true}`).Text("id")
}

func (l eventLab) jobs(t *testing.T) {
	admin, webops := jobsAs(t, l.Lab, "admin"), jobsAs(t, l.Lab, "webops")
	all := l.listen(t, "viewer", jobTypes)
	own := l.listen(t, "webops", jobTypes)
	ofDB := l.listen(t, "admin", jobTypes+"&minion=db1")
	_, start := l.listen(t, "admin", ""), l.hook(t, "start", "")

	webops.submit(`{"tgt": "web1", "fun": "test.ping", "wait": true}`)
	ping := []string{"job_started test.ping running", "job_return web1 succeeded", "job_ended test.ping succeeded"}
	all.expect(ping...)
	own.expect(ping...)

	admin.get("/functions") // saltgate's own calls have no typed events.
	failing := admin.submit(`{"tgt": "db1", "fun": "test.retcode", "wait": true}`)
	failure := []string{"job_started test.retcode running", "job_return db1 failed", "job_ended test.retcode failed"}
	all.expect(failure...)
	ofDB.expect(failure...)
	l.listen(t, "viewer", jobTypes+"&jid="+failing.JID, start).expect(failure...)
	returns := l.listen(t, "viewer", "tag=salt/job/*/ret/*&jid="+failing.JID, start)
	returns.expect("raw db1 salt/job/" + failing.JID + "/ret/db1")

	admin.submit(`{"kind": "wheel", "fun": "key.list_all", "wait": true}`)
	all.until("job_started", "key.list_all")
	all.expect("job_return (master) succeeded", "job_ended key.list_all succeeded")
	webops.submit(`{"tgt": "web1", "fun": "test.ping", "wait": true}`)
	all.expect(ping...)
	own.expect(ping...)

	causes := map[string]string{
		"type=jobs":                   "job_started",
		"jid=x":                       "not a jid",
		"type=key&tag=*":              "raw",
		strings.Repeat("tag=a&", 101): "at most",
	}
	for query, cause := range causes {
		wantProblem(t, admin.get("/events?"+query), api.InvalidRequest, cause)
	}
}

func (l eventLab) files(t *testing.T) {
	admin := l.listen(t, "admin", "type=file_changed")
	viewer := l.listen(t, "viewer", "type=file_changed&type=job_started")
	for i, action := range []string{"created", "modified"} {
		lab.Check(t, l.WriteFile("draft", fmt.Sprint(i)))
		lab.Check(t, os.MkdirAll(l.Path("srv/salt/heard"), 0o755))
		lab.Check(t, os.Rename(l.Path("draft"), l.Path("srv/salt/heard/a.sls")))
		admin.expect("file_changed heard/a.sls " + action + " " + fileETag(fmt.Sprint(i)))
	}
	lab.Check(t, os.RemoveAll(l.Path("srv/salt/heard")))
	admin.expect("file_changed heard/a.sls deleted")
	jobsAs(t, l.Lab, "admin").submit(`{"tgt": "web1", "fun": "test.ping", "wait": true}`)
	viewer.expect("job_started test.ping running")
}

func (l eventLab) resume(t *testing.T) {
	const hooks = "tag=salt/netapi/hook/*"
	quiet := l.listen(t, "admin", hooks)
	for quiet.lastID == "" {
		_, err := quiet.block()
		lab.Check(t, err)
	}
	quiet.body.Close()
	first := l.hook(t, "1", "")
	l.hook(t, "2", "")
	resumed := l.listen(t, "admin", hooks+"&last_event_id="+quiet.lastID)
	resumed.expect("raw salt/netapi/hook/1", "raw salt/netapi/hook/2")
	l.listen(t, "admin", hooks+"&last_event_id="+quiet.lastID, first).expect("raw salt/netapi/hook/2")
	lost := l.listen(t, "admin", hooks, "nonsense")
	l.hook(t, "3", "")
	lost.expect("gap unknown_id", "raw salt/netapi/hook/3")
}

func gitHubSignature(body string) string {
	mac := hmac.New(sha256.New, []byte(hookSecret))
	mac.Write([]byte(body))
	return fmt.Sprintf("%x", mac.Sum(nil))
}

func (l eventLab) webhooks(t *testing.T) {
	const body = `{"ref": "main"}`
	stream, stranger := l.listen(t, "admin", "tag=salt/netapi/hook/*"), l.Anonymous(t)
	signature := "X-Hub-Signature-256: sha256=" + gitHubSignature(body)
	wantStatus(t, stranger.Do("POST", "/hook/refused", body), 401)
	wantStatus(t, stranger.Do("POST", "/hook/refused", body+" ", signature), 401)
	wantStatus(t, stranger.Do("POST", "/hook/refused", body, "X-Gitlab-Token: wrong"), 401)

	reply := stranger.Do("POST", "/hook/push", body, signature, "X-Hub-Signature: sha1=0", "X-Github-Event: push")
	e := stream.next()
	apiExpect(t, reply, 200, `{"success": true, "id": "`+e.ID+`"}`)
	data := string(e.Data)
	if !strings.Contains(data, `"X-Github-Event":"push"`) || strings.Contains(data, "Signature") {
		t.Errorf("the bus got %s", data)
	}
	l.hook(t, "push", body)
	if data := string(stream.next().Data); strings.Contains(data, "Gitlab-Token") {
		t.Errorf("the bus got %s", data)
	}
	reply = apiLogin(t, l.Gateway, "webops").send("POST", "/hook/push", body)
	apiExpect(t, reply, 200, `{"success": true}`)
	if got, want := reply.Header.Get("X-Event-Id"), stream.next().ID; got != want {
		t.Errorf("the answer names the event %q, want %q", got, want)
	}
}

// slowListener fires more than the ring and a connection's buffers hold.
func (l eventLab) slowListener(t *testing.T) {
	const query, count = "tag=salt/netapi/hook/large", 48
	slow, quick := l.listen(t, "admin", query), l.listen(t, "admin", query)
	body := `"` + strings.Repeat("x", 1<<20) + `"`
	var first string
	for i := range count {
		id := l.hook(t, "large", body)
		for quick.lastID != id {
			_, err := quick.block()
			lab.Check(t, err)
		}
		quick.text = ""
		if i == 0 {
			first = id
		}
	}
	if heard, _ := io.Copy(io.Discard, slow.lines); heard >= count<<21 {
		t.Errorf("the slow listener was not dropped, and got %d bytes", heard)
	}
	l.listen(t, "admin", query, first).expect("gap too_old")
}

// forgeries has db1 send the events that would make a job webops's, and web1's return a failure.
func (l eventLab) forgeries(t *testing.T) {
	admin := jobsAs(t, l.Lab, "admin")
	typed, raw := l.listen(t, "admin", jobTypes+"&minion=web1&type=key"), l.listen(t, "admin", "tag=forged")
	jid := admin.submit(`{"tgt": "web1", "fun": "test.sleep", "arg": [3]}`).JID
	for _, tag := range []string{"salt/job/" + jid + "/new", "salt/job/" + jid + "/ret/web1", "salt/key", "forged"} {
		data := value.NewMap("jid", jid, "id", "web1", "user", "webops", "fun", "test.sleep", "return", false,
			"retcode", int64(1), "act", "delete")
		if l.Sim != nil {
			l.Sim.Fire(tag, value.NewMap("id", "db1", "tag", tag, "cmd", "_minion_event", "data", data))
			continue
		}
		arg, err := json.Marshal([]any{data, tag})
		lab.Check(t, err)
		admin.submit(`{"tgt": "db1", "fun": "event.fire_master", "arg": %s, "wait": true}`, arg)
	}
	raw.expect("raw db1 forged")
	typed.expect("job_started test.sleep running", "job_return web1 succeeded", "job_ended test.sleep succeeded")
	if job := admin.ended(jid); *job.User != "admin" || admin.returnOf(jid, "web1").Status != "succeeded" {
		t.Errorf("the job became %+v", job)
	}
	wantStatus(t, jobsAs(t, l.Lab, "webops").get("/jobs/"+jid), 404)
}

func (l eventLab) minionsAndKeys(t *testing.T) {
	admin, webops := l.listen(t, "admin", "type=key&type=minion"), l.listen(t, "webops", "type=key&type=minion")
	lab.Check(t, l.RestartMinion(t.Context(), "db1"))
	admin.until(`"db1"`, `"started"`)
	wantStatus(t, l.Login(t, "admin").Do("DELETE", "/api/v1/keys/db1", ""), 204)
	admin.until(`"db1"`, `"key":"deleted"`)
	lab.Check(t, l.RestartMinion(t.Context(), "web1"))
	webops.until(`"web1"`, `"started"`)
	if strings.Contains(webops.text, `"db1"`) { // Without the quotes, an event's id in hex may match.
		t.Errorf("webops heard of db1:\n%s", webops.text)
	}
}

func (l eventLab) changedACL(t *testing.T) {
	c := l.Login(t, "viewer")
	stream := listenTo(t, l.Gateway, c, "tag=salt/netapi/hook/*")
	grant := func(rights string, audit int) {
		config := "external_auth: {file: {^filename: $ROOT/users, admin: ['.*', '@runner', '@wheel'], " +
			"viewer: " + rights + "}}"
		lab.Check(t, l.Configure(config))
		lab.Eventually(t, "the new ACL", func() bool { return c.Do("GET", "/api/v1/audit", "").Status == audit })
	}
	for _, name := range []string{"first", "second"} {
		l.hook(t, "hidden", "")
		grant("['.*', '@runner', '@wheel']", 200)
		l.hook(t, name, "")
		stream.expect("raw salt/netapi/hook/" + name)
		grant("['@jobs']", 403)
	}
}

func (l eventLab) endsAndGaps(t *testing.T) {
	leaving, staying := l.Login(t, "viewer"), l.Login(t, "admin")
	ended, stream := listenTo(t, l.Gateway, leaving, ""), listenTo(t, l.Gateway, staying, "type=gap")
	leaving.Do("POST", "/api/v1/logout", "")
	ended.expectEnd()

	lab.Check(t, l.Stop())
	stream.expect("gap bus_lost")
	listenTo(t, l.Gateway, staying, "").expect("gap bus_lost")
	if status := l.Gateway.Stop(); status != 0 {
		t.Errorf("the gateway exited with %d", status)
	}
	stream.expectEnd()

	lab.Check(t, l.StopMinion("db1"))
	lab.Check(t, l.Restart(t.Context()))
	lab.Check(t, l.Gateway.Restart(t.Context()))
	listenTo(t, l.Gateway, staying, "", stream.lastID).expect("gap unknown_id")
}
