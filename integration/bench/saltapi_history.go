package main

import (
	"bytes"
	"context"
	"fmt"

	"github.com/saltgate/saltgate/integration/lab"
)

var _ = register(suite{
	Name: "salt-api's job history, with 20,000 jobs",
	Lab:  &lab.Options{Minions: lab.NoMinions, Prepare: fillJobCache},
	Run:  benchDialectHistory,
})

func benchDialectHistory(ctx context.Context, b *bench) error {
	jid := cachedJID(cachedJobs / 2)
	runner := func(fields string) string { return `{"client": "runner", ` + fields + `}` }
	for _, c := range []struct {
		name, path, body string
		check            func([]byte) error
	}{
		{"`GET /jobs/<jid>`", "/jobs/" + jid, "", contains(rareFunction, `"retcode": 3`, `"web1": "inactive"`)},
		{"`jobs.lookup_jid`", "/", runner(`"fun": "jobs.lookup_jid", "jid": "` + jid + `"`), contains(`"db1": "inactive"`, `"web1": "inactive"`)},
		{"`jobs.list_jobs_filter 50`", "/", runner(`"fun": "jobs.list_jobs_filter", "count": 50`), counts(`"JID": `, 50)},
		{"`jobs.list_jobs` by function", "/", runner(`"fun": "jobs.list_jobs", "search_function": "cmd.*"`), counts(`"StartTime": `, cachedJobs/rareEvery)},
		{"`GET /jobs`", "/jobs", "", counts(`"Target": "*"`, cachedJobs)},
	} {
		ours, peer := b.Dialect.get(c.path, c.check), b.SaltAPI.get(c.path, c.check)
		if c.body != "" {
			ours, peer = b.Dialect.post(c.path, c.body, c.check), b.SaltAPI.post(c.path, c.body, c.check)
		}
		// Each call to salt-api is a job, which saltgate takes in before its own next answer.
		if err := b.compare(ctx, comparison{Name: c.name, Ours: ours, Peer: peer, Aim: faster(100), Serial: true}); err != nil {
			return err
		}
	}
	return nil
}

// counts is a check that an answer holds a text so many times.
func counts(text string, want int) func([]byte) error {
	return func(answer []byte) error {
		if got := bytes.Count(answer, []byte(text)); got != want {
			return fmt.Errorf("the answer has %s %d times, not %d", text, got, want)
		}
		return nil
	}
}
