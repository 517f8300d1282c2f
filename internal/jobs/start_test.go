package jobs_test

import (
	"context"
	"errors"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/jobs"
	"github.com/saltgate/saltgate/internal/jobs/jobstest"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/target"
	"github.com/saltgate/saltgate/normalize/value"
)

func TestOurOwnReadsAreHiddenAndNotKept(t *testing.T) {
	r := jobstest.New(t, "")
	results := make(chan any)
	go func() {
		result, err := r.ReadMinion(t.Context(), "web1", link.Call{Fun: "cp.get_file_str"})
		if err != nil {
			result = err
		}
		results <- result
	}()
	var own api.JobList
	r.Until(func() bool {
		own, _ = r.List(t.Context(), r.Admin, jobs.Filter{Housekeeping: true}, "", 10)
		return len(own.Items) == 1
	})
	jid := own.Items[0].JID
	r.Answer(jid, "web1", "content")
	if result := <-results; result != "content" {
		t.Errorf("the read gave %v", result)
	}
	shown, listErr := r.List(t.Context(), r.Admin, jobs.Filter{}, "", 10)
	ret, err := r.Return(t.Context(), r.Admin, jid, "web1")
	jobstest.Check(t, errors.Join(listErr, err))
	if len(shown.Items) != 0 || string(ret.Value) != "null" || ret.Status != api.ReturnSucceeded {
		t.Errorf("the history shows %+v, with the return %+v", shown.Items, ret)
	}
}

func TestAChosenJIDMustBeNew(t *testing.T) {
	r := jobstest.New(t, "")
	r.OnPublish = func(p link.Publication) (link.Ack, error) {
		return link.Ack{JID: p.JID, Minions: []string{"web1"}}, nil
	}
	chosen := jobstest.Ping
	chosen.JID = r.NewJID()
	run, err := r.Start(t.Context(), r.Admin, chosen)
	jobstest.Check(t, err)
	run.Close()
	if _, err := r.Start(t.Context(), r.Admin, chosen); !errors.Is(err, api.Conflict) {
		t.Errorf("the second use gave %v", err)
	}
}

func TestAnIntentIsSettledAndNeverResent(t *testing.T) {
	r := jobstest.New(t, "")
	var sent []link.Publication
	failure := api.MasterUnavailable
	r.OnPublish = func(p link.Publication) (link.Ack, error) {
		sent = append(sent, p)
		return link.Ack{}, failure.Errorf("no answer")
	}
	once := jobstest.Ping
	once.Key = "k"
	wantStart := func(code api.Code, sends int) {
		t.Helper()
		if _, err := r.Start(t.Context(), r.Admin, once); !errors.Is(err, code) || len(sent) != sends {
			t.Fatalf("got %v after %d sends, want %s after %d", err, len(sent), code, sends)
		}
	}
	wantStart(api.MasterUnavailable, 1)
	if _, err := r.Settle(t.Context(), "admin", "k"); !errors.Is(err, api.NotFound) {
		t.Errorf("a job that was not sent settles as %v", err)
	}
	failure = api.OutcomeUnknown
	wantStart(api.OutcomeUnknown, 2)
	r.Restart()
	wantStart(api.OutcomeUnknown, 2)

	jid := r.NewJID()
	r.Store(jid, sent[1].Options.Get("metadata"), "db1", "web1")
	run, err := r.Start(t.Context(), r.Admin, once)
	jobstest.Check(t, err)
	defer run.Close()
	job, err := run.Wait(t.Context())
	jobstest.Check(t, err)
	if job.JID != jid || job.Status != api.JobSucceeded || string(job.Metadata) != "null" || len(sent) != 2 {
		t.Errorf("the intent became %+v after %d sends", job, len(sent))
	}
}

func TestAListMustNotReachTheOtherOwnerOfASharedID(t *testing.T) {
	r := jobstest.New(t, jobstest.Manual)
	r.Inventory = target.Fleet{
		Minions:   []target.Minion{{ID: "db1"}, {ID: "web1"}},
		Resources: []target.Resource{{ID: "db1", Type: "dummy", Minion: "web1"}},
	}
	for tgt, refused := range map[string]bool{"T@dummy:db1": true, "M@db1": true, "T@dummy or M@db1": false} {
		err := r.CheckList(t.Context(), target.Spec{Tgt: tgt, Type: target.Compound}, []string{"db1"})
		if errors.Is(err, api.Conflict) != refused {
			t.Errorf("%s gave %v", tgt, err)
		}
	}
}

func TestARightOnSomeMinionsDoesNotCoverATargetOfResources(t *testing.T) {
	r := jobstest.NewWithResource(t)
	settings := value.NewMap("external_auth", value.NewMap("pam", value.NewMap(
		"ann", []any{"test.ping", value.NewMap("db*", []any{"cmd.run"})})))
	ann := auth.NewCaller(link.Token{Name: "ann", Eauth: "pam"}, func() *value.Map { return settings })
	_, err := r.Start(t.Context(), ann, jobs.Request{
		Kind: api.KindLocal, Fun: []any{"test.ping", "cmd.run"}, Arg: []any{[]any{}, []any{"id"}},
		Target: target.Spec{Tgt: "dummy", Type: target.ResourceType},
	})
	if !errors.Is(err, api.Forbidden) {
		t.Errorf("got %v", err)
	}
}

func TestNothingIsSentAfterItsCallerHasLeft(t *testing.T) {
	r := jobstest.New(t, "")
	r.OnPublish = func(link.Publication) (link.Ack, error) {
		t.Error("the job was sent")
		return link.Ack{}, api.OutcomeUnknown
	}
	left, leave := context.WithCancel(t.Context())
	leave()
	for _, key := range []string{"", "k"} {
		request := jobstest.Ping
		request.Key = key
		if _, err := r.Start(left, r.Admin, request); !errors.Is(err, context.Canceled) {
			t.Errorf("with the key %q: %v", key, err)
		}
	}
}
