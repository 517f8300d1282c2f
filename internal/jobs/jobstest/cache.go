package jobstest

import (
	"context"
	"maps"
	"slices"

	"github.com/saltgate/saltgate/internal/salt/jobcache"
	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// Store puts a job for web1 and db1 in the cache, with an answer from each of the given minions.
func (r *Rig) Store(jid string, metadata any, answering ...string) {
	load := value.NewMap(
		"fun", "test.ping", "arg", []any{}, "tgt", "*", "user", "admin", "minions", []any{"db1", "web1"}, "metadata",
		metadata)
	record := normalize.Record{Load: normalize.ParseLoad(jid, load)}
	for _, minion := range answering {
		record.Returns = append(record.Returns, normalize.Return{Minion: minion, Value: "stored", Retcode: int64(0)})
	}
	r.With(func() { r.Cached[jid] = record })
}

// cache is the rig's job cache. A record without a jid is one that it lists and cannot read.
type cache struct{ rig *Rig }

func (cache) Close() error { return nil }

func (c cache) Direct() bool {
	c.rig.mu.Lock()
	defer c.rig.mu.Unlock()
	return !c.rig.Indirect
}

func (c cache) List(context.Context) (jobcache.Listing, error) {
	r := c.rig
	r.mu.Lock()
	defer r.mu.Unlock()
	r.Listings++
	jids := slices.Sorted(maps.Keys(r.Cached))
	slices.Reverse(jids)
	return jobcache.Listing{JIDs: jids, Partial: r.Partial}, r.CacheErr
}

func (c cache) Read(_ context.Context, jids []string) (batch jobcache.Batch, err error) {
	r := c.rig
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, jid := range jids {
		if record := r.Cached[jid]; record.Load.JID != "" && r.CacheErr == nil {
			batch.Records = append(batch.Records, record)
		}
	}
	batch.Skipped = len(jids) - len(batch.Records)
	return batch, r.CacheErr
}
