package index

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"github.com/saltgate/saltgate/internal/platform/store"
)

// Strip replaces every answer of each job that is due by the same body and result, in short transactions.
// A job that has been stripped is offered to due again only after it has been written again.
func (x *Index) Strip(ctx context.Context, due func(Row) bool, body []byte, result int64) error {
	return x.eachChunk(ctx, `NOT stripped`, func(rows []Row) error {
		return x.strip(ctx, slices.DeleteFunc(slices.Clone(rows), func(row Row) bool { return !due(row) }), body, result)
	})
}

// StripSecrets is Strip for the jobs that are marked as secret, and reads no others.
// It takes the mark off those for which isSecret is false.
func (x *Index) StripSecrets(ctx context.Context, due, isSecret func(Row) bool, body []byte, result int64) error {
	return x.eachChunk(ctx, `secret`, func(rows []Row) error {
		var secret []Row
		var harmless [][]any
		for _, row := range rows {
			switch {
			case !isSecret(row):
				harmless = append(harmless, []any{row.Seq})
			case due(row):
				secret = append(secret, row)
			}
		}
		if err := x.execForEach(ctx, `UPDATE jobs SET secret = FALSE WHERE seq = $1`, harmless); err != nil {
			return err
		}
		return x.strip(ctx, secret, body, result)
	})
}

func (x *Index) strip(ctx context.Context, jobs []Row, body []byte, result int64) error {
	if len(jobs) == 0 {
		return nil
	}
	s := stripper{jobs: jobs, body: body, result: result}
	return x.inSteps(ctx, func(tx *store.Tx) (bool, error) {
		err := s.step(ctx, tx)
		return len(s.jobs) == 0, err
	})
}

// stripper is the progress of Strip through some jobs.
type stripper struct {
	// jobs are those that are left. The first has been stripped up to the minion in after.
	jobs   []Row
	after  string
	body   []byte
	result int64
}

func (s *stripper) step(ctx context.Context, tx *store.Tx) error {
	const (
		endOfStep = `SELECT minion FROM job_returns WHERE seq = $1 AND minion > $2 ORDER BY minion LIMIT 1 OFFSET $3`
		strip     = `UPDATE job_returns SET body = $2, size = NULL, result = $3, outline = NULL, truncated = FALSE
			WHERE seq = $1 AND body IS NOT NULL AND (body <> $2 OR result IS NULL OR result <> $3 OR truncated)`
	)
	seq := s.jobs[0].Seq
	last, err := store.One(ctx, tx, store.Column[string], endOfStep, seq, s.after, stepRows-1)
	if err == nil {
		_, err = tx.Exec(ctx, strip+` AND minion > $4 AND minion <= $5`, seq, s.body, s.result, s.after, last)
		s.after = last
		return err
	}
	if !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	// The last step looks at the whole job, as an answer may have been written behind the earlier steps.
	if _, err := tx.Exec(ctx, strip, seq, s.body, s.result); err != nil {
		return err
	}
	s.jobs = s.jobs[1:]
	s.after = ""
	return tx.Queue(ctx, `UPDATE jobs SET stripped = TRUE, secret = FALSE WHERE seq = $1`, seq)
}
