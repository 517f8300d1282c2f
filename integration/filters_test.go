package integration_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/internal/salt/sim"
)

func TestFiltersTakeWhatPeopleType(t *testing.T) {
	t.Parallel()
	l := lab.Start(t, lab.Options{
		Simulator: true, Minions: 120, MasterConfig: "keep_jobs_seconds: 0",
		Files: map[string]string{"srv/salt/nginx/files/Site.conf": "", "srv/salt/nginx/init.sls": ""},
	})
	now := time.Now()
	for _, job := range []sim.Job{
		{Tgt: "web1", Arg: []any{"old"}, At: now.Add(-24*time.Hour - time.Minute)},
		{Tgt: "web2", Arg: []any{"edge"}, At: now.Add(-24*time.Hour + 5*time.Minute)},
		{Tgt: "db1", Arg: []any{"db"}, At: now.Add(-time.Minute), User: "ann"},
	} {
		job.Fun = "test.echo"
		_, err := l.Sim.Salt(job)
		lab.Check(t, err)
	}
	lab.Check(t, l.Gateway.Restart(t.Context()))
	admin := jobsAs(t, l, "admin")
	admin.submit(`{"tgt": "web10", "fun": "test.echo", "arg": ["new"], "wait": true}`)

	tomorrow := now.UTC().AddDate(0, 0, 1).Format(time.DateOnly)
	for query, want := range map[string]string{
		"minion=web1": "old", "minion=WEB1": "old", "minion=web1+": "old", "minion=web": "",
		"minion=web1*": "new old", "minion=Web*": "new edge old", "minion=*&minion_status=failed": "",
		"minion=web*&minion_status=succeeded&user=root": "edge old",
		"user=Root": "edge old", "user=a*+": "new db", "fun=*ECHO+&limit=1": "new",
		"since=24h": "new db edge", "until=1d": "old", "since=" + tomorrow: "",
		"until=" + tomorrow + "&since=1h30m": "new db",
	} {
		var got []string
		for _, job := range decode[api.JobList](t, admin.get("/jobs?"+query)).Items {
			got = append(got, strings.Trim(string(job.Arg), `["]`))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s lists %q, want %q", query, got, want)
		}
	}
	wantProblem(t, admin.get("/jobs?since=yesterday"), api.InvalidRequest, "an age such as 24h")
	for _, interval := range []string{"hour", "day"} {
		stats := decode[api.JobStats](t, admin.get("/stats/jobs?since=24h&until=30s&exact=true&interval="+interval))
		if stats.Total != (api.StatusCounts{Succeeded: 2}) {
			t.Errorf("by %s, the period has %+v", interval, stats.Total)
		}
	}

	for query, want := range map[string]int{
		"user=Admin+": 1, "user=adm*": 1, "user=adm": 0, "minion=WEB1*": 1, "minion=web1": 0, "address=127.*": 1,
	} {
		if got := decode[api.AuditList](t, admin.get("/audit?action=job&"+query)).Items; len(got) != want {
			t.Errorf("the audit trail has %d records of %s, want %d", len(got), query, want)
		}
	}
	record := decode[api.AuditList](t, admin.get("/audit?action=job")).Items[0]
	wantSameJSON(t, "one record", decode[api.AuditRecord](t, admin.get("/audit/"+record.ID)), record)
	wantProblem(t, admin.get("/audit/1"), api.NotFound, "no record")
	wantProblem(t, jobsAs(t, l, "viewer").get("/audit/"+record.ID), api.Forbidden, "full access")

	files := decode[api.FileList](t, admin.get("/files?recursive=true&search="+url.QueryEscape("nginx*site ")))
	if len(files.Items) != 1 || files.Items[0].Path != "nginx/files/Site.conf" {
		t.Errorf("the search finds %+v", files.Items)
	}
}

func TestARequestForAnotherAccountIsRefused(t *testing.T) {
	admin := lab.Shared(t).Login(t, "admin")
	const job = `{"tgt": "web1", "fun": "test.ping", "wait": true}`
	wantProblem(t, admin.Do(http.MethodPost, "/api/v1/jobs", job, "Saltgate-Account: file%3Awebops"),
		api.Unauthenticated, "signed in as admin")
	decode[api.Job](t, admin.Do(http.MethodPost, "/api/v1/jobs", job, "Saltgate-Account: file%3Aadmin"))
}
