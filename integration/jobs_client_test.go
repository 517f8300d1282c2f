package integration_test

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/internal/salt/sim"
	"github.com/saltgate/saltgate/normalize/value"
	"github.com/saltgate/saltgate/openapi/client"
)

// jobsAPI calls the job routes through the generated client, and ends the test on a refusal.
type jobsAPI struct {
	*lab.Client
	t *testing.T
}

func jobsAs(t *testing.T, l *lab.Lab, user string) jobsAPI {
	t.Helper()
	return jobsAPI{l.Login(t, user), t}
}

func answered[T any](t *testing.T, answer *T, body []byte) T {
	t.Helper()
	if answer == nil {
		t.Fatalf("the request was refused: %s", body)
	}
	return *answer
}

// decode gives the body of an answer, which must be a success.
func decode[T any](t *testing.T, response lab.Response) (answer T) {
	t.Helper()
	if response.Status >= http.StatusMultipleChoices {
		t.Fatalf("the request was refused: %s", response.Body)
	}
	lab.Check(t, json.Unmarshal(response.Body, &answer))
	return answer
}

// submit posts a job that is written as JSON.
func (c jobsAPI) submit(body string, args ...any) client.Job {
	c.t.Helper()
	return c.submitOnce(nil, body, args...)
}

func (c jobsAPI) submitOnce(key *string, body string, args ...any) client.Job {
	c.t.Helper()
	reply, err := c.CreateJobWithBodyWithResponse(c.t.Context(), &client.CreateJobParams{IdempotencyKey: key},
		"application/json", strings.NewReader(fmt.Sprintf(body, args...)))
	lab.Check(c.t, err)
	return answered(c.t, cmp.Or(reply.JSON200, reply.JSON202), reply.Body)
}

// post is for requests that should be refused.
func (c jobsAPI) post(path, body string, headers ...string) lab.Response {
	c.t.Helper()
	return c.Do(http.MethodPost, "/api/v1"+path, body, headers...)
}

func (c jobsAPI) get(path string) lab.Response {
	c.t.Helper()
	return c.Do(http.MethodGet, "/api/v1"+path, "")
}

func (c jobsAPI) job(jid string) client.Job {
	c.t.Helper()
	reply, err := c.GetJobWithResponse(c.t.Context(), jid, nil)
	lab.Check(c.t, err)
	return answered(c.t, reply.JSON200, reply.Body)
}

// ended waits for a job to be over.
func (c jobsAPI) ended(jid string) (job client.Job) {
	c.t.Helper()
	lab.Eventually(c.t, "the end of job "+jid, func() bool {
		reply, err := c.GetJobWithResponse(c.t.Context(), jid, &client.GetJobParams{Wait: new(10)})
		lab.Check(c.t, err)
		job = answered(c.t, reply.JSON200, reply.Body)
		return job.Status != "running"
	})
	return job
}

func (c jobsAPI) page(filter client.ListJobsParams) client.JobList {
	c.t.Helper()
	reply, err := c.ListJobsWithResponse(c.t.Context(), &filter)
	lab.Check(c.t, err)
	return answered(c.t, reply.JSON200, reply.Body)
}

// jids follows the pages of a listing to its end.
func (c jobsAPI) jids(filter client.ListJobsParams) (jids []string) {
	c.t.Helper()
	for {
		page := c.page(filter)
		for _, job := range page.Items {
			jids = append(jids, job.JID)
		}
		filter.Cursor = page.NextCursor
		if page.NextCursor == nil {
			return jids
		}
	}
}

// withArgument waits for the job that has the text among its arguments to be listed and over.
func (c jobsAPI) withArgument(text string) (found client.Job) {
	c.t.Helper()
	lab.Eventually(c.t, "a job with "+text, func() bool {
		for _, job := range c.page(client.ListJobsParams{}).Items {
			if strings.Contains(string(job.Arg), text) {
				found = job
			}
		}
		return found.JID != ""
	})
	return c.ended(found.JID)
}

func (c jobsAPI) returns(jid string) []client.Return {
	c.t.Helper()
	reply, err := c.ListReturnsWithResponse(c.t.Context(), jid, nil)
	lab.Check(c.t, err)
	return answered(c.t, reply.JSON200, reply.Body).Items
}

func (c jobsAPI) returnOf(jid, minion string) client.Return {
	c.t.Helper()
	reply, err := c.GetReturnWithResponse(c.t.Context(), jid, minion)
	lab.Check(c.t, err)
	return answered(c.t, reply.JSON200, reply.Body)
}

func (c jobsAPI) rerun(jid string, on client.RerunScope) client.Job {
	c.t.Helper()
	reply, err := c.RerunJobWithResponse(c.t.Context(), jid, nil, client.RerunRequest{On: on, Wait: new(true)})
	lab.Check(c.t, err)
	return answered(c.t, reply.JSON200, reply.Body)
}

// verdict checks a job's status and that of each return, given as in "failed db1:failed web1:succeeded".
func (c jobsAPI) verdict(job client.Job, want string) {
	c.t.Helper()
	got := string(job.Status)
	for _, r := range c.returns(job.JID) {
		got += " " + r.Minion + ":" + string(r.Status)
	}
	if got != want {
		c.t.Errorf("job %s is %q, want %q", job.JID, got, want)
	}
}

// wantJSON compares a part of an answer with its JSON text.
func wantJSON(t *testing.T, what string, got any, want string) {
	t.Helper()
	text, err := json.Marshal(got)
	lab.Check(t, err)
	if string(text) != want {
		t.Errorf("%s is %.500s, want %s", what, text, want)
	}
}

// uniqueWord tells a test's jobs from those of others on the shared lab.
func uniqueWord() string { return "w" + strings.ToLower(rand.Text()) }

// typeSalt runs a job as somebody at the master's console would.
func typeSalt(t *testing.T, l *lab.Lab, tgt, fun string, arg ...string) {
	t.Helper()
	var err error
	if l.Sim != nil {
		_, err = l.Sim.Salt(sim.Job{Tgt: tgt, Fun: fun, Arg: value.FromStrings(arg)})
	} else {
		_, err = l.Command(t.Context(), "salt", append([]string{tgt, fun}, arg...)...)
	}
	lab.Check(t, err)
}

func wantSameJSON(t *testing.T, what string, got, want any) {
	t.Helper()
	text, err := json.Marshal(want)
	lab.Check(t, err)
	wantJSON(t, what, got, string(text))
}
