package auth

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/value"
)

// confirmStep is the seconds within which another login with the same groups is not worth a write.
const confirmStep = 60

// ownerGroups keeps each person's latest groups, and when a login last confirmed them, for their API tokens.
type ownerGroups struct {
	db *store.DB

	mu sync.Mutex
	// stored caches the rows seen since the last sweep. Replicas do not use it, as another may have changed a row.
	stored map[person]string
}

type person struct{ name, eauth string }

// record stores the groups that the master or the identity provider has just named.
func (o *ownerGroups) record(ctx context.Context, who link.Token) error {
	key := person{who.Name, who.Eauth}
	groups := string(value.JSON(slices.Sorted(slices.Values(who.Groups))))
	if o.db.Shared() {
		return o.save(ctx, key, groups)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.stored[key] == groups {
		return nil
	}
	delete(o.stored, key)
	err := o.save(ctx, key, groups)
	if err == nil {
		o.stored[key] = groups
	}
	return err
}

func (o *ownerGroups) save(ctx context.Context, who person, groups string) error {
	now := time.Now().Unix()
	var known string
	var confirmed int64
	err := store.Each(ctx, o.db, func(row store.Scanner) error { return row.Scan(&known, &confirmed) },
		`SELECT member_of, COALESCE(confirmed_at, 0) FROM owner_groups WHERE username = $1 AND eauth = $2`,
		who.name, who.eauth)
	if err != nil {
		return err
	}
	if known == groups && confirmed <= now && now-confirmed < confirmStep {
		return nil
	}
	exec := o.db.Exec
	if known != groups {
		exec = o.db.ExecDurably // A crash must not bring back a group that the person has left.
	}
	_, err = exec(ctx, `INSERT INTO owner_groups (username, eauth, member_of, confirmed_at) VALUES ($1, $2, $3, $4)
		ON CONFLICT (username, eauth) DO UPDATE SET member_of = $3, confirmed_at = $4`,
		who.name, who.eauth, groups, now)
	return err
}

func (o *ownerGroups) sweep() {
	o.mu.Lock()
	defer o.mu.Unlock()
	clear(o.stored)
}
