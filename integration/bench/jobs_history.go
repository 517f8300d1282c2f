package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/integration/lab"
)

func (s *site) historyCases(context.Context) ([]comparison, error) {
	job, rare := "/jobs/"+cachedJID(rareEvery), s.jobs/rareEvery
	search := s.SaltAPI.post("/", runner(`"fun": "jobs.list_jobs", "search_function": "`+rareFunction+`"`),
		counts(`"StartTime": `, rare))
	lookUp := s.SaltAPI.post("/", runner(`"fun": "jobs.lookup_jid", "jid": "`+cachedJID(rareEvery)+`"`),
		counts(`"inactive"`, 2))
	read := contains(rareFunction, `"retcode": 3`)
	return []comparison{
		s.newestJobs(s.V1),
		beside("`GET /jobs`: by function and status",
			s.V1.get("/jobs?status=failed&fun="+rareFunction, counts(`"fun":"`+rareFunction+`"`, min(rare, 100))),
			search, faster(100)),
		{
			Name: "`GET /jobs/{jid}`", Aim: faster(100), Serial: true,
			Ours: s.V1.get(job, contains(rareFunction, `"status":"failed"`)),
			Peer: s.SaltAPI.get(job, read), Tornado: s.Tornado.get(job, read),
		},
		beside("`GET /jobs/{jid}/returns`", s.V1.get(job+"/returns", counts(`"value":"inactive"`, 2)),
			lookUp, faster(100)),
		alone("`GET /jobs/{jid}/returns/{minion}`",
			s.V1.get(job+"/returns/web1", contains(`"minion":"web1"`, `"value":"inactive"`))),
		alone("`GET /jobs/{jid}/groups`", s.V1.get(job+"/groups", contains(`"count":2`, `"total":1`))),
		{
			Name: "`GET /jobs/export`: every cached job",
			Ours: s.V1.get("/jobs/export?format=csv&user=admin", counts(",*,", s.jobs)), Serial: true,
		},
		alone("`GET /stats/jobs`", s.V1.get("/stats/jobs?fun="+rareFunction,
			decoded(func(stats api.JobStats) bool { return stats.Total.Failed == rare }))),
		alone("`GET /stats/history`", s.V1.get("/stats/history", contains(`"current":true`))),
	}, nil
}

func (s *site) newestJobs(v1 *endpoint) comparison {
	return beside("`GET /jobs`: the newest 100", v1.get("/jobs", counts(`"jid":`, 100)),
		s.SaltAPI.post("/", runner(`"fun": "jobs.list_jobs_filter", "count": 100`), counts(`"JID": `, 100)),
		faster(100))
}

// shortcutCases are the calls of the salt-api dialect that start no job in saltgate.
func (s *site) shortcutCases(context.Context) ([]comparison, error) {
	jid, last := cachedJID(rareEvery), fleetID(s.minions-1)
	var cases []comparison
	for _, r := range []route{
		{name: "`GET /jobs`", path: "/jobs", check: counts(`"Target": "*"`, s.jobs)},
		{name: "`GET /jobs/JID`", path: "/jobs/" + jid, check: contains(rareFunction, `"retcode": 3`), tornado: true},
		{
			name: "`jobs.lookup_jid`", body: runner(`"fun": "jobs.lookup_jid", "jid": "` + jid + `"`),
			check: counts(`"inactive"`, 2),
		},
		{
			name: "`jobs.list_jobs_filter 50`",
			body: runner(`"fun": "jobs.list_jobs_filter", "count": 50`), check: counts(`"JID": `, 50),
		},
		{
			name: "`cache.grains` of one minion", body: runner(`"fun": "cache.grains", "tgt": "` + last + `"`),
			check: contains(`"fqdn": "` + last + `"`),
		},
		{
			name: "`key.list_all`", body: `{"client": "wheel", "fun": "key.list_all"}`,
			check: counts(fleetDomain, s.minions),
		},
		{name: "`GET /keys`", path: "/keys", check: counts(fleetDomain, s.minions)},
		{name: "`GET /keys/web1`", path: "/keys/web1", check: contains(`"web1": "`)},
	} {
		c := s.both(r)
		c.Aim, c.Serial = faster(100), true
		cases = append(cases, c)
	}
	fileList := beside("`fileserver.file_list`", s.files.names(s.Dialect), s.files.names(s.SaltAPI), faster(20))
	return append(cases, fileList), nil
}

// compareBackfill times a second gateway from its start, with an empty index, until it is ready.
func (s *site) compareBackfill(ctx context.Context) error {
	const name = "`saltgate serve` until its backfill is done, beside one `GET /jobs`"
	if !s.wants(name) {
		return nil
	}
	listing := s.newCaller(s.SaltAPI.get("/jobs", counts(`"Target": "*"`, s.jobs)))
	peer, peerErr := listing.call(ctx)
	g, ours, err := s.startAndBackfill(ctx, lab.GatewayOptions{})
	if err != nil {
		return err
	}
	g.Close()
	if err := errors.Join(peerErr, listing.check()); err != nil {
		return err
	}
	s.record(name, s.SaltAPI.name, []time.Duration{ours}, []time.Duration{peer}, within(5))
	return nil
}

func (s *site) startAndBackfill(ctx context.Context, opts lab.GatewayOptions) (*lab.Gateway, time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, s.patience*time.Duration(1+s.jobs/2000))
	defer cancel()
	start := time.Now()
	g, err := s.StartGateway(ctx, opts)
	if err != nil {
		return nil, 0, err
	}
	took := time.Since(start)
	var stats api.JobStats
	v1, _, err := logInToGateway(ctx, g)
	if err == nil {
		until := cachedAt(s.jobs).UTC().Format(time.RFC3339)
		err = v1.decode(ctx, http.MethodGet, "/stats/jobs?until="+until, "", &stats)
	}
	want := api.StatusCounts{Failed: s.jobs / rareEvery, Succeeded: s.jobs - s.jobs/rareEvery}
	if err != nil || stats.Total != want {
		g.Close()
		return nil, 0, errors.Join(err, fmt.Errorf("the backfill gave %+v, not %+v", stats.Total, want))
	}
	return g, took, nil
}
