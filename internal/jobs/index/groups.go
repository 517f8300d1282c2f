package index

import (
	"context"
	"database/sql"

	"github.com/saltgate/saltgate/api"
	"github.com/saltgate/saltgate/internal/platform/readbudget"
	"github.com/saltgate/saltgate/internal/platform/store"
)

// Digest is what is kept beside a return's body, so that a job can be summed up without reading the bodies.
type Digest struct {
	// Result is equal for returns that say the same. It is 0 if it has not been worked out.
	Result int64
	// Outline, if not nil, stands for a large body in lists. It is opaque here.
	Outline []byte
}

// The results of minions that have not answered.
const (
	Silent int64 = -1 - iota
	// Keyless is that of a minion whom the master did not expect to.
	Keyless
)

// storedDigest gives the columns of a return's digest.
func (r Return) storedDigest() (result sql.NullInt64, outline any) {
	digest := r.Digest
	switch {
	case r.Body == nil && r.Predicted:
		digest = Digest{Result: Silent}
	case r.Body == nil:
		digest = Digest{Result: Keyless}
	}
	if digest.Outline != nil {
		outline = digest.Outline
	}
	return sql.NullInt64{Int64: digest.Result, Valid: digest.Result != 0}, outline
}

// Group is what the returns that say the same have in common.
type Group struct {
	Status api.ReturnStatus
	Result int64
}

// Members calls fn for each of a job's minions, those of a group together and by id. It reads only an index.
func (x *Index) Members(ctx context.Context, seq int64, fn func(g Group, minion string)) error {
	var status, minion string
	var result int64
	columns := []any{&status, &result, &minion}
	return store.Each(ctx, x.db, func(row store.Scanner) error {
		err := row.Scan(columns...)
		if err == nil {
			fn(Group{api.ReturnStatus(status), result}, minion)
		}
		return err
	}, `SELECT status, COALESCE(result, 0), minion FROM job_returns WHERE `+ofLiveJob+`
		ORDER BY status, result, minion`, seq)
}

// AddDigests works out the digests that a job's returns lack, as those stored by an earlier version do.
func (x *Index) AddDigests(ctx context.Context, seq int64, digest func(Return) Digest) error {
	// The bodies may be of any size, so no other large read may run meanwhile.
	if err := readbudget.Reserve(ctx, readbudget.All); err != nil {
		return err
	}
	defer readbudget.Release(ctx)
	var updates [][]any
	err := x.Returns(ctx, seq, Choice{Undigested: true}, func(r Return) bool {
		if r.Answered {
			r.Digest = digest(r)
		}
		result, outline := r.storedDigest()
		updates = append(updates, []any{seq, r.Minion, result, outline})
		return true
	})
	if err != nil || len(updates) == 0 {
		return err
	}
	const update = `UPDATE job_returns SET result = $3, outline = $4 WHERE seq = $1 AND minion = $2 AND result IS NULL`
	// Any replica may add digests, so this does not check that x is the index's writer.
	unfenced := &Index{db: x.db}
	return unfenced.execForEach(ctx, update, updates)
}
