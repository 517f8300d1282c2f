package returner

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/saltgate/saltgate/internal/config"
	"github.com/saltgate/saltgate/normalize"
)

// redisCache reads the redis returner's keys: JSON in load:JID, and in the hash ret:JID by minion.
type redisCache struct {
	cache  normalize.Cache
	client *redis.Client
}

func openRedis(m *config.Master, cache normalize.Cache) (Reader, error) {
	s := settings{master: m, prefix: "redis", defaults: map[string]string{"host": "salt", "port": "6379", "db": "0"}}
	options := &redis.Options{
		Addr: s.address(), Password: s.get("password"), Protocol: 2, DisableIdentity: true,
		DialTimeout: connectTimeout, ReadTimeout: readTimeout, ContextTimeoutEnabled: true, MaxRetries: 1, DialerRetries: 1,
	}
	if socket := s.get("unix_socket_path"); socket != "" {
		options.Network, options.Addr = "unix", socket
	}
	db, cluster := s.get("db"), s.get("cluster_mode")
	if s.err != nil {
		return nil, s.err
	}
	if cluster != "" {
		return nil, indirectError("redis.cluster_mode is on")
	}
	var err error
	if options.DB, err = strconv.Atoi(db); err != nil {
		return nil, m.Errorf("redis.db", "must be a number, not %q", db)
	}
	return &redisCache{cache, redis.NewClient(options)}, nil
}

func (*redisCache) Direct() bool { return true }

func (c *redisCache) Close() error { return c.client.Close() }

func (c *redisCache) List(ctx context.Context) (Listing, error) {
	var names []string
	// A job that a minion scheduled may have returns and no load.
	for _, prefix := range []string{"load:", "ret:"} {
		keys := c.client.Scan(ctx, 0, prefix+"*", 5000).Iterator()
		for key := range keys.Vals(ctx) {
			names = append(names, strings.TrimPrefix(key, prefix))
		}
		if err := keys.Err(); err != nil {
			return Listing{}, storeError(c.cache.Name, err)
		}
	}
	return newListing(names), nil
}

func (c *redisCache) Read(ctx context.Context, jids []string) (Batch, error) {
	pipeline := c.client.Pipeline()
	loads, returns := make([]*redis.StringCmd, len(jids)), make([]*redis.MapStringStringCmd, len(jids))
	for i, jid := range jids {
		loads[i], returns[i] = pipeline.Get(ctx, "load:"+jid), pipeline.HGetAll(ctx, "ret:"+jid)
	}
	if _, err := pipeline.Exec(ctx); storeFailed(err) {
		return Batch{}, storeError(c.cache.Name, err)
	}
	jobs, foreign := storedJobs{}, 0
	for i, jid := range jids {
		for _, err := range []error{loads[i].Err(), returns[i].Err()} {
			if storeFailed(err) {
				return Batch{}, storeError(c.cache.Name, err)
			} else if wrongType(err) {
				foreign++
			}
		}
		if loads[i].Err() == nil {
			jobs.addLoad(jid, decodeJSON([]byte(loads[i].Val())))
		}
		byMinion := returns[i].Val()
		for _, minion := range slices.Sorted(maps.Keys(byMinion)) {
			jobs.job(jid).Returns.Append(minion, decodeReturn([]byte(byMinion[minion])))
		}
	}
	batch := jobs.batch(c.cache, jids)
	batch.Skipped += foreign
	return batch, nil
}

// storeFailed tells a failure of the store from a key that is absent, or that another program wrote.
func storeFailed(err error) bool { return err != nil && !errors.Is(err, redis.Nil) && !wrongType(err) }

func wrongType(err error) bool { return redis.HasErrorPrefix(err, "WRONGTYPE") }
