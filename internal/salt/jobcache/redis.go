package jobcache

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/saltgate/saltgate/internal/salt/config"
	"github.com/saltgate/saltgate/normalize"
)

// sizesPerCall bounds the values whose sizes are asked for at once.
const sizesPerCall = 1000

// redisCache reads the redis returner's keys: JSON in load:JID, and in the hash ret:JID by minion.
type redisCache struct {
	name   string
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
	options.DB, err = strconv.Atoi(db)
	if err != nil {
		return nil, m.Errorf("redis.db", "must be a number, not %q", db)
	}
	return rowReader{&redisCache{cache.Name, redis.NewClient(options)}, cache}, nil
}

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
			return Listing{}, storeError(c.name, err)
		}
	}
	return newListing(names), nil
}

// rows asks for the sizes first, since Redis's answer is held whole and a job's hash may have a fleet's highstates.
func (c *redisCache) rows(ctx context.Context, jids []string, each func(row) error) error {
	minions, err := pipelined(ctx, c, jids, func(p redis.Pipeliner, jid string) *redis.StringSliceCmd {
		return p.HKeys(ctx, "ret:"+jid)
	})
	if err != nil {
		return err
	}
	var wanted []row
	for i, jid := range jids {
		if wrongType(minions[i].Err()) {
			if err := each(row{jid: jid, isLoad: true, content: normalize.Unreadable{}}); err != nil {
				return err
			}
		}
		wanted = append(wanted, row{jid: jid, isLoad: true})
		for _, minion := range slices.Sorted(slices.Values(minions[i].Val())) {
			wanted = append(wanted, row{jid: jid, minion: minion})
			if len(wanted) >= sizesPerCall {
				if err := c.getBySize(ctx, wanted, each); err != nil {
					return err
				}
				wanted = nil
			}
		}
	}
	return c.getBySize(ctx, wanted, each)
}

// getBySize fetches the rows in groups of about partBytes.
func (c *redisCache) getBySize(ctx context.Context, wanted []row, each func(row) error) error {
	sizes, err := pipelined(ctx, c, wanted, func(p redis.Pipeliner, r row) *redis.IntCmd {
		if r.isLoad {
			return p.StrLen(ctx, "load:"+r.jid)
		}
		return p.HStrLen(ctx, "ret:"+r.jid, r.minion)
	})
	if err != nil {
		return err
	}
	from, bytes := 0, int64(0)
	for i := range wanted {
		bytes += sizes[i].Val()
		if bytes > partBytes || i == len(wanted)-1 {
			if err := c.get(ctx, wanted[from:i+1], each); err != nil {
				return err
			}
			from, bytes = i+1, 0
		}
	}
	return nil
}

func (c *redisCache) get(ctx context.Context, wanted []row, each func(row) error) error {
	texts, err := pipelined(ctx, c, wanted, func(p redis.Pipeliner, r row) *redis.StringCmd {
		if r.isLoad {
			return p.Get(ctx, "load:"+r.jid)
		}
		return p.HGet(ctx, "ret:"+r.jid, r.minion)
	})
	if err != nil {
		return err
	}
	for i, r := range wanted {
		text, err := texts[i].Bytes()
		if errors.Is(err, redis.Nil) {
			continue
		}
		decode := decodeReturn
		if r.isLoad {
			decode = decodeJSON
		}
		r.content, r.size = decode(text), len(text)
		if err := each(r); err != nil {
			return err
		}
	}
	return nil
}

// pipelined sends one command for each item, in one round trip.
func pipelined[Item any, Answer redis.Cmder](
	ctx context.Context, c *redisCache, items []Item, ask func(redis.Pipeliner, Item) Answer,
) ([]Answer, error) {
	pipeline, answers := c.client.Pipeline(), make([]Answer, len(items))
	for i, item := range items {
		answers[i] = ask(pipeline, item)
	}
	_, err := pipeline.Exec(ctx) // It gives only the first error.
	for i := 0; i < len(answers) && !storeFailed(err); i++ {
		err = answers[i].Err()
	}
	if storeFailed(err) {
		return nil, storeError(c.name, err)
	}
	return answers, nil
}

// storeFailed tells a failure of the store from a key that is absent, or that another program wrote.
func storeFailed(err error) bool { return err != nil && !errors.Is(err, redis.Nil) && !wrongType(err) }

func wrongType(err error) bool { return redis.HasErrorPrefix(err, "WRONGTYPE") }
