package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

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
		// The sides do not take turns: each answer of salt-api is also an event, which saltgate would be busy indexing.
		theirs, peerErr := timeInARow(ctx, peer, minCalls)
		own, ownErr := timeInARow(ctx, ours, 30)
		if err := errors.Join(peerErr, ownErr); err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		b.record(c.name, peer.Name, own, theirs, faster(100))
	}
	return nil
}

// timeInARow times some calls of one side, after one that is not counted, and checks their answers.
func timeInARow(ctx context.Context, s side, calls int) ([]time.Duration, error) {
	c, times := &caller{side: s}, make([]time.Duration, calls+1)
	for i := range times {
		var err error
		if times[i], err = c.call(ctx); err != nil {
			return nil, err
		}
	}
	return times[1:], c.check()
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
