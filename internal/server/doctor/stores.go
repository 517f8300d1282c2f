package doctor

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/saltgate/saltgate/internal/platform/cluster"
	"github.com/saltgate/saltgate/internal/platform/store"
)

const (
	oldestRedis = 6.2
	// leastFree is the room in bytes below which the data folder gets a warning.
	leastFree = 256 << 20
)

// Redis connects as a replica would, and reads the server's settings and its clock.
func Redis(ctx context.Context, o cluster.Options, clocks *Clocks) (r Result) {
	if o.URL == "" && o.CAFile == "" {
		return Skip("one process needs none")
	}
	c, err := cluster.Open(ctx, o)
	if err != nil {
		return problem("Start Redis, and check the host, port and password in --redis. "+
			"For TLS it starts with rediss://, and may need --redis-ca.", "--redis: %v", err)
	}
	defer c.Close()
	asked := time.Now()
	if now, err := c.Client().Time(ctx).Result(); err == nil {
		clocks.Note("Redis", asked, now)
	}
	info, err := c.Client().InfoMap(ctx).Result()
	if err != nil {
		r.warn("Allow saltgate's user the command INFO.", "Redis answers, and does not tell its settings: %v", err)
		return r
	}
	version := info["Server"]["redis_version"]
	var release float64
	if _, err := fmt.Sscanf(version, "%f", &release); err == nil && release < oldestRedis {
		r.fail(fmt.Sprint("Upgrade it to ", oldestRedis, " or later."), "Redis has version %s", version)
	}
	if mode := info["Server"]["redis_mode"]; mode == "sentinel" || mode == "cluster" {
		return problem("Name a single server, or Sentinels with ?master_name=NAME.", "this Redis runs in %s mode", mode)
	}
	if info["Replication"]["role"] == "slave" {
		r.fail("Name the Redis master, or its Sentinels with ?master_name=NAME.", "this Redis is a read-only replica")
	}
	if policy := info["Memory"]["maxmemory_policy"]; policy != "noeviction" && info["Memory"]["maxmemory"] != "0" {
		r.warn("Set maxmemory-policy noeviction.", "under its policy %s, a full Redis drops leases and rate limits", policy)
	}
	return r.orOK("Redis %s answers", version)
}

// Database looks at the data folder, and at the PostgreSQL database if there is one.
// It knows the formats that this saltgate writes.
func Database(ctx context.Context, o store.Options, known map[string]int64, clocks *Clocks) (r Result) {
	free, err := store.InspectFolder(o)
	if err != nil {
		r.fail("Give --data-dir a folder of saltgate's own, which its user may write or create.",
			"%s cannot use the data folder %s: %v", whoAmI(), o.Dir, err)
	} else if free < leastFree {
		r.warn("Free some space, or move it with --data-dir.", "the data folder %s has only %d MiB free", o.Dir, free>>20)
	}
	if r.Failed() && o.URL == "" {
		return r
	}
	found, err := store.Inspect(ctx, o)
	switch {
	case errors.Is(err, store.ErrServer):
		r.fail("Start PostgreSQL, and check --database. saltgate needs a database of its own: "+
			"CREATE DATABASE saltgate OWNER saltgate ENCODING 'UTF8'.", "--database: %v", err)
	case err != nil:
		r.fail("If the file is damaged, stop saltgate and run saltgate database repair, or restore a backup.",
			"the database in %s cannot be read: %v", o.Dir, err)
	case !found.Clock.IsZero():
		clocks.Note("PostgreSQL", found.Asked, found.Clock)
	}
	var newer []string
	for service, format := range found.Formats {
		if ours, has := known[service]; has && format > ours {
			newer = append(newer, service)
		}
	}
	if len(newer) > 0 {
		r.fail("Run that version, or restore a backup from before it.",
			"a newer saltgate wrote the tables of %s", strings.Join(newer, ", "))
	}
	if len(found.Formats) == 0 {
		return r.orOK("%s can be used; serve will make the tables", found.Name)
	}
	return r.orOK("%s has saltgate's tables", found.Name)
}

// StoreSettings judges settings of the stores that do not fit together.
func StoreSettings(err error) Result {
	return problem("Replicas need --redis, --database and --secret-file together, "+
		"and the secret's file must be readable.", "%v", err)
}
