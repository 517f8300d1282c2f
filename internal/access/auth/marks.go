package auth

import (
	"context"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/saltgate/saltgate/internal/platform/cluster"
)

const (
	// confirmEvery is the longest that a replica goes by Redis alone, which matters if Redis has two masters.
	confirmEvery = time.Second
	markLife     = 10 * time.Minute
	live, ended  = "live", "ended"
)

// marks says in Redis whether each login in use is live or has ended. The database stays the judge, since Redis can
// lose a logout: a mark only spares a replica from asking it again. One process has no marks, as it sees every logout.
type marks struct{ cluster *cluster.Cluster }

// sighting is one look at a login's mark.
type sighting struct {
	at          time.Time
	connections uint64
	live        bool
}

func (m marks) key(loginID string) string { return m.cluster.Key("login:" + loginID) }

// look refuses a login that is marked as ended.
func (m marks) look(ctx context.Context, loginID string) (sighting, error) {
	if m.cluster == nil {
		return sighting{live: true}, nil
	}
	mark, err := m.cluster.Client().Get(ctx, m.key(loginID)).Result()
	if errors.Is(err, redis.Nil) {
		err = nil
	} else if mark == ended {
		err = errBadLogin
	}
	return sighting{time.Now(), m.cluster.Connections(), mark == live}, err
}

// continues says that Redis cannot have lost a logout since an earlier sighting, after which the database had the login.
func (now sighting) continues(earlier sighting) bool {
	return now.live && now.connections == earlier.connections && now.at.Sub(earlier.at) < confirmEvery
}

// markLive follows a sighting without a mark. It never undoes an end.
func (m marks) markLive(ctx context.Context, loginID string) error {
	return m.cluster.Client().SetNX(ctx, m.key(loginID), live, markLife).Err()
}

// markEnded follows a login's removal from the database. When it returns, no replica takes the login.
func (m marks) markEnded(ctx context.Context, loginID string) {
	if m.cluster != nil && m.cluster.Client().Set(ctx, m.key(loginID), ended, markLife).Err() != nil {
		time.Sleep(confirmEvery)
	}
}
