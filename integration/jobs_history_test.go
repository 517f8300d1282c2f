package integration_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/csv"
	"encoding/hex"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
	"github.com/saltgate/saltgate/openapi/client"
)

func TestJobFiltersAndPages(t *testing.T) {
	l := lab.Shared(t)
	c, word := jobsAs(t, l, "admin"), uniqueWord()
	run := func(as jobsAPI, fun, tgt string, n int) client.Job {
		return as.submit(`{"fun": %q, "tgt": %q, "metadata": {"run": %q, "n": %d}, "wait": true}`, fun, tgt, word, n)
	}
	all, web := run(c, "test.ping", "*", 1), run(jobsAs(t, l, "webops"), "grains.items", "web1", 2)
	failed := run(c, "test.exception", "db1", 2)
	lookup := c.submit(`{"fun": "saltutil.find_job", "arg": [%q], "tgt": "db1", "metadata": {"run": %q}, "wait": true}`,
		all.JID, word)
	for name, filter := range map[string]struct {
		params client.ListJobsParams
		want   []client.Job
	}{
		"pages": {client.ListJobsParams{Limit: new(1)}, []client.Job{failed, web, all}},
		"status": {
			client.ListJobsParams{Status: &[]client.ListJobsParamsStatus{"failed", "incomplete"}},
			[]client.Job{failed},
		},
		"fun":    {client.ListJobsParams{Fun: new("test.*")}, []client.Job{failed, all}},
		"user":   {client.ListJobsParams{User: new("webops")}, []client.Job{web}},
		"minion": {client.ListJobsParams{Minion: new("web1")}, []client.Job{web, all}},
		"kind":   {client.ListJobsParams{Kind: new(client.ListJobsParamsKindRunner)}, nil},
		"period": {client.ListJobsParams{Since: web.StartedAt, Until: failed.StartedAt}, []client.Job{web}},
		"combined": {
			client.ListJobsParams{Minion: new("db1"), Metadata: &[]string{"n=2"}, User: new("admin")},
			[]client.Job{failed},
		},
		"housekeeping": {
			client.ListJobsParams{Housekeeping: new(true), Minion: new("db1")},
			[]client.Job{lookup, failed, all},
		},
		"by name": {client.ListJobsParams{Fun: new("saltutil.find_job")}, []client.Job{lookup}},
	} {
		metadata := []string{"run=" + word}
		if filter.params.Metadata != nil {
			metadata = append(metadata, *filter.params.Metadata...)
		}
		filter.params.Metadata = &metadata
		var want []string
		for _, job := range filter.want {
			want = append(want, job.JID)
		}
		wantSameJSON(t, name, c.jids(filter.params), want)
	}

	var minions []string
	for page := (client.ListReturnsParams{Limit: new(2)}); len(minions) == 0 || page.Cursor != nil; {
		reply, err := c.ListReturnsWithResponse(t.Context(), all.JID, &page)
		lab.Check(t, err)
		for _, r := range answered(t, reply.JSON200, reply.Body).Items {
			minions = append(minions, r.Minion)
		}
		page.Cursor, minions = reply.JSON200.NextCursor, append(minions, "|")
	}
	wantJSON(t, "the pages of returns", minions, `["cache1","db1","|","web1","|"]`)
	failures := json.RawMessage(c.get("/jobs/" + all.JID + "/returns?status=failed").Body)
	wantJSON(t, "the failed returns", failures, `{"items":[],"next_cursor":null}`)
	wantProblem(t, c.get("/jobs/"+web.JID+"/returns/db1"), api.NotFound, "db1")
}

func TestJobStatisticsAndExport(t *testing.T) {
	c, word := jobsAs(t, lab.Shared(t), "admin"), uniqueWord()
	job := c.submit(`{"fun": "=%s.cmd", "arg": ["a,\"b\"\n"], "tgt": "web1", "wait": true}`, word)

	stats, err := c.GetJobStatsWithResponse(t.Context(), &client.GetJobStatsParams{Fun: job.Fun})
	lab.Check(t, err)
	counted := answered(t, stats.JSON200, stats.Body)
	wantJSON(t, "the total", counted.Total,
		`{"failed":1,"incomplete":0,"killed":0,"running":0,"succeeded":0,"unknown":0}`)
	for _, bucket := range counted.Buckets {
		since := job.StartedAt.Sub(bucket.Start)
		if (bucket.Counts.Failed == 1) != (since >= 0 && since.Hours() < 1) || len(counted.Buckets) != 24 {
			t.Errorf("the job is in the wrong bucket: %s", stats.Body)
		}
	}

	export := func(format client.ExportJobsParamsFormat) []byte {
		response, err := c.ExportJobs(t.Context(), &client.ExportJobsParams{Format: format, Fun: job.Fun})
		lab.Check(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		lab.Check(t, err)
		return body
	}
	rows, err := csv.NewReader(bytes.NewReader(export("csv"))).ReadAll()
	lab.Check(t, err)
	if len(rows) != 2 {
		t.Fatalf("the CSV has the rows %q", rows)
	}
	wantSameJSON(t, "the CSV", [][]string{rows[0][:4], rows[1][:4]},
		[][]string{{"jid", "kind", "fun", "arg"}, {"'" + job.JID, "local", "'" + *job.Fun, `["a,\"b\"\n"]`}})
	var line client.Job
	lab.Check(t, json.Unmarshal(export("ndjson"), &line))
	wantSameJSON(t, "the NDJSON", line, c.job(job.JID))
}

// cachedJobDir is where local_cache keeps a job.
func cachedJobDir(l *lab.Lab, jid string) string {
	sum := sha256.Sum256([]byte(jid))
	name := hex.EncodeToString(sum[:])
	return filepath.Join(l.ConfigDir, "var/cache/salt/master/jobs", name[:2], name[2:])
}

func TestJobHistoryFollowsTheCache(t *testing.T) {
	t.Parallel()
	often := []string{"--reconcile-every", "100ms"}
	l := lab.Start(t, lab.Options{Minions: 2, Gateway: lab.GatewayOptions{Args: often}})
	c := jobsAs(t, l, "admin")
	wheel := c.submit(`{"kind": "wheel", "fun": "key.list", "kwarg": {"match": "accepted"}, "wait": true}`)
	spanning := c.submit(`{"fun": "test.sleep", "arg": [1], "tgt": "web1"}`)
	l.Gateway.Kill()
	word := uniqueWord()
	typeSalt(t, l, "*", "test.echo", word)
	lab.Check(t, l.Gateway.Restart(t.Context()))
	missed := c.withArgument(word)
	c.verdict(missed, "succeeded db1:succeeded web1:succeeded")
	c.verdict(c.ended(spanning.JID), "succeeded web1:succeeded")

	keeper, err := l.StartGateway(t.Context(), lab.GatewayOptions{Args: append(often, "--job-retention", "24h")})
	lab.Check(t, err)
	defer keeper.Close()
	kept := jobsAPI{keeper.Login(t, "admin"), t}
	wheels := kept.page(client.ListJobsParams{Fun: wheel.Fun}).Items
	if len(wheels) != 1 || wheels[0].User == nil || *wheels[0].User != "admin" {
		t.Errorf("a backfill must give one wheel job, with its owner: %+v", wheels)
	}

	lab.Check(t, os.RemoveAll(cachedJobDir(l, missed.JID)))
	lab.Eventually(t, "the expiry", func() bool { return c.get("/jobs/"+missed.JID).Status == api.NotFound.Status() })
	awaitPasses(kept)
	kept.verdict(kept.job(missed.JID), "succeeded db1:succeeded web1:succeeded")

	before := c.jids(client.ListJobsParams{Housekeeping: new(true)})
	awaitPasses(c)
	wantSameJSON(t, "the jobs of an idle gateway", c.jids(client.ListJobsParams{Housekeeping: new(true)}), before)

	// A file in the place of the folder is a store that cannot be read.
	store := filepath.Dir(filepath.Dir(cachedJobDir(l, missed.JID)))
	lab.Check(t, os.Rename(store, store+".away"))
	lab.Check(t, os.WriteFile(store, nil, 0o600))
	lab.Eventually(t, "the error on /readyz", func() bool {
		readiness := string(c.Do("GET", "/readyz", "").Body)
		return strings.Contains(readiness, "job cache cannot be read") && !l.Gateway.Ready()
	})
	if page := c.page(client.ListJobsParams{Fun: new("test.sleep")}); page.Current || len(page.Items) != 1 {
		t.Errorf("with the store down, the history must stay and say that it is not current: %+v", page)
	}
	lab.Check(t, os.Remove(store))
	lab.Check(t, os.Rename(store+".away", store))
	lab.Eventually(t, "the recovery", l.Gateway.Ready)
}

// awaitPasses returns when a whole comparison with the job cache has begun and ended.
func awaitPasses(c jobsAPI) {
	c.t.Helper()
	ends := map[int64]bool{}
	lab.Eventually(c.t, "two passes over the job cache", func() bool {
		reply, err := c.GetHistoryStatusWithResponse(c.t.Context())
		lab.Check(c.t, err)
		ends[answered(c.t, reply.JSON200, reply.Body).ReconciledAt.UnixNano()] = true
		return len(ends) > 2
	})
}
