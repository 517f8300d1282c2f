package main

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
)

var _ = register(suite{
	Name: "Job history, with 20,000 jobs in the cache",
	Lab:  &lab.Options{Minions: lab.NoMinions, Prepare: fillJobCache},
	Run:  benchJobHistory,
})

func benchJobHistory(ctx context.Context, b *bench) error {
	if err := benchBackfill(ctx, b); err != nil {
		return err
	}
	jid := cachedJID(cachedJobs / 2)
	for _, c := range []comparison{{
		Name: "A filtered page of 100",
		Ours: b.V1.get("/jobs?status=failed&fun="+rareFunction, counts(`"fun":"`+rareFunction+`"`, 100)),
		Peer: b.SaltAPI.post("/", `{"client": "runner", "fun": "jobs.list_jobs", "search_function": "`+rareFunction+`"}`,
			counts(`"StartTime": `, cachedJobs/rareEvery)),
	}, {
		Name: "The newest 100",
		Ours: b.V1.get("/jobs", counts(`"jid":`, 100)),
		Peer: b.SaltAPI.post("/", `{"client": "runner", "fun": "jobs.list_jobs_filter", "count": 100}`, counts(`"JID": `, 100)),
	}, {
		Name: "A job read",
		Ours: b.V1.get("/jobs/"+jid, contains(rareFunction, `"status":"failed"`)),
		Peer: b.SaltAPI.get("/jobs/"+jid, contains(rareFunction, `"retcode": 3`)),
	}} {
		c.Aim, c.Serial = faster(100), true
		if err := b.compare(ctx, c); err != nil {
			return err
		}
	}
	return nil
}

// benchBackfill times a second gateway from its start, with an empty index, until it is ready.
func benchBackfill(ctx context.Context, b *bench) error {
	listing := &caller{side: b.SaltAPI.get("/jobs", counts(`"Target": "*"`, cachedJobs))}
	peer, err := listing.call(ctx)
	if err != nil {
		return err
	}
	start := time.Now()
	g, err := b.StartGateway(ctx, lab.GatewayOptions{})
	if err != nil {
		return err
	}
	ours := time.Since(start)
	defer g.Close()

	fresh := newEndpoint("saltgate", g.URL+"/api/v1", g.PID)
	var login api.Login
	if err := fresh.decode(ctx, http.MethodPost, "/login", adminLogin, &login); err != nil {
		return err
	}
	fresh.Header.Set("Authorization", "Bearer "+login.Token)
	var stats api.JobStats
	if err := fresh.decode(ctx, http.MethodGet, "/stats/jobs?kind=local", "", &stats); err != nil {
		return err
	}
	if want := (api.StatusCounts{Failed: cachedJobs / rareEvery, Succeeded: cachedJobs - cachedJobs/rareEvery}); stats.Total != want {
		return fmt.Errorf("the backfill gave %+v, not %+v", stats.Total, want)
	}
	b.record("The backfill, beside one `GET /jobs`", "salt-api", []time.Duration{ours}, []time.Duration{peer}, within(5))
	return listing.check()
}

// within wants our median to be at most n times the peer's.
func within(n float64) aim {
	return aim{{fmt.Sprintf("at most %g× the time", n), func(ours, peer figures) bool {
		return ratio(ours.median(), peer.median()) <= n
	}}}
}
