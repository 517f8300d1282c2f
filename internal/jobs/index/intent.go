package index

import (
	"context"
	"time"

	"github.com/saltgate/saltgate/internal/platform/store"
)

// Intent is a job that must run at most once.
type Intent struct {
	ID string
	// Mark goes in the job's metadata, so that the job can be found if its acknowledgement is lost.
	Mark string
	// Fingerprint tells a repeat of the request from another request under the same key.
	Fingerprint string
	// JID is empty until the master is known to have accepted the job.
	JID string
}

// Claim records an intent, and reports false if its id is taken.
func (x *Index) Claim(ctx context.Context, i Intent) (bool, error) {
	added, err := x.db.ExecDurably(ctx, `INSERT INTO job_intents VALUES ($1, $2, $3, $4, '') ON CONFLICT DO NOTHING`,
		i.ID, i.Mark, i.Fingerprint, time.Now().Unix())
	return added == 1, err
}

// Intent gives one intent, or sql.ErrNoRows.
func (x *Index) Intent(ctx context.Context, id string) (Intent, error) {
	return store.One(ctx, x.db, func(row store.Scanner) (i Intent, err error) {
		err = row.Scan(&i.ID, &i.Mark, &i.Fingerprint, &i.JID)
		return i, err
	}, `SELECT id, mark, fingerprint, jid FROM job_intents WHERE id = $1`, id)
}

// Fulfil records which job an intent became.
func (x *Index) Fulfil(ctx context.Context, id, jid string) error {
	_, err := x.db.Exec(ctx, `UPDATE job_intents SET jid = $2 WHERE id = $1`, id, jid)
	return err
}

// Release removes an intent whose job surely did not start.
func (x *Index) Release(ctx context.Context, id string) error {
	_, err := x.db.Exec(ctx, `DELETE FROM job_intents WHERE id = $1`, id)
	return err
}

// ForgetIntents removes the intents from before a time.
func (x *Index) ForgetIntents(ctx context.Context, before time.Time) error {
	_, err := x.db.Exec(ctx, `DELETE FROM job_intents WHERE created_at < $1`, before.Unix())
	return err
}
