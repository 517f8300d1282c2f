package auth

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"sync"

	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/internal/salt/link"
	"github.com/saltgate/saltgate/normalize/value"
)

// ownerGroups keeps each person's latest groups, for their API tokens.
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
	known, err := store.One(ctx, o.db, store.Column[string],
		`SELECT member_of FROM owner_groups WHERE username = $1 AND eauth = $2`, who.name, who.eauth)
	if errors.Is(err, sql.ErrNoRows) || (err == nil && known != groups) {
		_, err = o.db.ExecDurably(ctx, `INSERT INTO owner_groups (username, eauth, member_of) VALUES ($1, $2, $3)
			ON CONFLICT (username, eauth) DO UPDATE SET member_of = excluded.member_of`, who.name, who.eauth, groups)
	}
	return err
}

func (o *ownerGroups) sweep() {
	o.mu.Lock()
	defer o.mu.Unlock()
	clear(o.stored)
}
