package integration_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/openapi/client"
)

func TestEveryTimeOfAJobIsKnown(t *testing.T) {
	l := lab.Shared(t)
	c := jobsAs(t, l, "admin")
	// A file's time comes from a coarser clock than a jid's.
	began := time.Now().Add(-time.Second)
	jids := map[client.JobKind]string{}
	for _, body := range []string{
		`{"tgt": "web1", "fun": "test.ping", "wait": true}`,
		`{"kind": "runner", "fun": "test.arg", "wait": true}`,
		`{"kind": "wheel", "fun": "key.list_all", "wait": true}`,
	} {
		job := c.submit("%s", body)
		jids[job.Kind] = job.JID
	}
	check := func(source string, c jobsAPI) {
		for kind, jid := range jids {
			job := c.ended(jid)
			times := map[string]*time.Time{
				"started_at": job.StartedAt, "ended_at": job.EndedAt, "returned_at": c.returns(jid)[0].ReturnedAt,
			}
			for name, at := range times {
				if at == nil || at.Before(began) || at.After(time.Now()) {
					t.Errorf("from %s, %s of a %s job is %v, and the test began at %v", source, name, kind, at, began)
				}
			}
		}
	}
	check("the bus", c)

	later, err := l.StartGateway(t.Context(), lab.GatewayOptions{})
	lab.Check(t, err)
	defer later.Close()
	c = jobsAPI{later.Login(t, "admin"), t}
	if lab.Release().WrapsWheelCalls() { // The job cache has the call under a later jid.
		lab.Eventually(t, "the stored wheel job", func() bool {
			stored := c.page(client.ListJobsParams{Fun: new("key.list_all")})
			if !stored.Current || len(stored.Items) == 0 {
				return false
			}
			jids["wheel"] = stored.Items[0].JID
			return true
		})
	}
	check("the job cache", c)
}

func TestSaltAPIFindsAWheelAsyncJob(t *testing.T) {
	s := apiLogin(t, lab.Shared(t).Gateway, "admin")
	var started struct{ Return []struct{ JID string } }
	reply := s.send(http.MethodPost, "/", `[{"client": "wheel_async", "fun": "key.list", "match": "accepted"}]`)
	lab.Check(t, json.Unmarshal(reply.Body, &started))
	jid := started.Return[0].JID
	for name, found := range map[string]lab.Response{
		"jobs.lookup_jid": s.send(http.MethodPost, "/",
			`[{"client": "runner", "fun": "jobs.lookup_jid", "jid": "`+jid+`"}]`),
		"GET /jobs/JID": s.send(http.MethodGet, "/jobs/"+jid, ""),
	} {
		body := string(found.Body)
		if !strings.Contains(body, `"wheel.key.list"`) || !strings.Contains(body, `"web1"`) {
			t.Errorf("%s gave %s", name, body)
		}
	}
}
