package auth

import (
	"context"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/saltgate/saltgate/internal/platform/cluster"
)

const (
	// confirmEvery is the longest that a replica trusts Redis without asking the database.
	// The limit matters when Redis has split in two, and one half has missed a logout.
	confirmEvery  = time.Second
	loginCacheTTL = 10 * time.Minute
	live, ended   = "live", "ended"
)

// loginCache records in Redis whether each login in use is live or has ended, which saves replicas a query for each
// request. Redis can lose a logout, so the database has the last word. A single process sees every logout itself,
// and needs no cache.
type loginCache struct{ cluster *cluster.Cluster }

// cacheRead is the result of one lookup in the loginCache.
type cacheRead struct {
	at time.Time
	// connections is Cluster.Connections at that time. It changes when Redis restarts or fails over.
	connections uint64
	live        bool
}

func (c loginCache) key(loginID string) string { return c.cluster.Key("login:" + loginID) }

// get looks a login up, and fails if it is marked as ended.
func (c loginCache) get(ctx context.Context, loginID string) (cacheRead, error) {
	if c.cluster == nil {
		return cacheRead{live: true}, nil
	}
	state, err := c.cluster.Client().Get(ctx, c.key(loginID)).Result()
	if errors.Is(err, redis.Nil) {
		err = nil
	} else if state == ended {
		err = errBadLogin
	}
	return cacheRead{time.Now(), c.cluster.Connections(), state == live}, err
}

// reliableSince reports whether the login is live, and Redis cannot have lost a logout since an earlier read
// that the database confirmed.
func (r cacheRead) reliableSince(confirmed cacheRead) bool {
	return r.live && r.connections == confirmed.connections && r.at.Sub(confirmed.at) < confirmEvery
}

// markLive caches a login that Redis did not know. It never overwrites a mark that the login has ended.
func (c loginCache) markLive(ctx context.Context, loginID string) error {
	return c.cluster.Client().SetNX(ctx, c.key(loginID), live, loginCacheTTL).Err()
}

// markEnded is called after a login's removal from the database. When it returns, no replica accepts the login.
func (c loginCache) markEnded(ctx context.Context, loginID string) {
	if c.cluster == nil {
		return
	}
	if err := c.cluster.Client().Set(ctx, c.key(loginID), ended, loginCacheTTL).Err(); err != nil {
		// Redis may still say "live", so wait until every replica has to ask the database again.
		time.Sleep(confirmEvery)
	}
}
