package rollout

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/access/auth"
	"github.com/saltgate/saltgate/internal/platform/store"
	"github.com/saltgate/saltgate/normalize"
)

// record is a rollout without its lists of minions.
type record struct {
	id, owner string
	shown     normalize.Load
	progress
}

// user gives the owner's name. A rollout that was stored before saltgate knew principals has that as its owner.
func (r record) user() string { return cmp.Or(r.shown.User, r.owner) }

// ownerColumns gives the two values that the column owner may have in the caller's rollouts. They may be the same.
func ownerColumns(caller *auth.Caller) []any {
	names := caller.OwnerNames()
	return []any{names[0], names[len(names)-1]}
}

const selectRecords = `SELECT id, owner, shown, progress FROM rollouts `

func scanRecord(row store.Scanner) (r record, err error) {
	var shown, state []byte
	if err := row.Scan(&r.id, &r.owner, &shown, &state); err != nil {
		return r, err
	}
	r.shown, err = normalize.UnpackLoad(shown)
	return r, errors.Join(err, json.Unmarshal(state, &r.progress))
}

func scanJSON[T any](row store.Scanner) (v T, err error) {
	text, err := store.Column[[]byte](row)
	if err != nil {
		return v, err
	}
	return v, json.Unmarshal(text, &v)
}

func asJSON(v any) string {
	text, _ := json.Marshal(v) // The stored types hold nothing that JSON lacks.
	return string(text)
}

func noRollout(id string) error { return api.NotFound.Errorf("there is no rollout %.60q", id) }

func (s *Service) record(ctx context.Context, id string) (record, error) {
	r, err := store.One(ctx, s.DB, scanRecord, selectRecords+`WHERE id = $1`, id)
	if errors.Is(err, sql.ErrNoRows) {
		return r, noRollout(id)
	}
	return r, err
}

func (s *Service) roster(ctx context.Context, id string) (roster, error) {
	return store.One(ctx, s.DB, scanJSON[roster], `SELECT roster FROM rollouts WHERE id = $1`, id)
}

// endedColumn gives the value of the column ended_at.
func (p *progress) endedColumn() sql.NullInt64 {
	return sql.NullInt64{Int64: p.EndedAt.Unix(), Valid: !p.EndedAt.IsZero()}
}

// insert stores a new rollout, unless its owner already has one with the key.
func (s *Service) insert(ctx context.Context, r record, who roster, request Request) (inserted bool, err error) {
	sealed := s.cipher.Seal(nil, nil, request.pack(), []byte(r.id))
	changed, err := s.DB.Exec(ctx, `
		INSERT INTO rollouts (id, owner, idempotency_key, progress, shown, sealed, roster, ended_at)
		VALUES ($1, $2, NULLIF($3, ''), $4, $5, $6, $7, $8) ON CONFLICT DO NOTHING`,
		r.id, r.owner, request.Key, asJSON(r.progress), r.shown.Pack(), sealed, asJSON(who), r.endedColumn())
	s.announce(ctx)
	return changed == 1, err
}

func (s *Service) request(ctx context.Context, id string) (Request, error) {
	sealed, err := store.One(ctx, s.DB, store.Column[[]byte], `SELECT sealed FROM rollouts WHERE id = $1`, id)
	if err != nil {
		return Request{}, err
	}
	packed, err := s.cipher.Open(nil, nil, sealed, []byte(id))
	if err != nil {
		return Request{}, api.Conflict.Errorf("the rollout's job cannot be read, as saltgate's secret has been replaced")
	}
	return unpackRequest(packed)
}

// update changes a rollout's progress in one transaction, so that a cancel and a wave cannot overwrite each other.
// A decision has to outlive a power cut. The driver's steps need not, as it works them out again.
func (s *Service) update(ctx context.Context, id string, decision bool, change func(*progress) error) error {
	defer s.announce(ctx)
	write := s.DB.Write
	if decision {
		write = s.DB.WriteDurably
	}
	return write(ctx, func(tx *store.Tx) error {
		p, err := store.One(ctx, tx, scanJSON[progress], `SELECT progress FROM rollouts WHERE id = $1`, id)
		if err != nil {
			return err
		}
		open := p.Open
		waves := p.Waves
		if err := change(&p); err != nil {
			return err
		}
		if p.Waves > waves {
			const insert = `INSERT INTO rollout_waves (rollout, number, wave) VALUES ($1, $2, $3)`
			if _, err := tx.Exec(ctx, insert, id, p.Waves, asJSON(open)); err != nil {
				return err
			}
		}
		if p.active() {
			p.EndedAt = time.Time{}
		} else if p.EndedAt.IsZero() {
			p.EndedAt = s.now().UTC()
		}
		_, err = tx.Exec(ctx, `UPDATE rollouts SET progress = $2, ended_at = $3 WHERE id = $1`,
			id, asJSON(p), p.endedColumn())
		return err
	})
}
