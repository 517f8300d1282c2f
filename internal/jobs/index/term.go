package index

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"

	"github.com/saltgate/saltgate/internal/platform/store"
)

// Term is the hash of an attribute that has many values, and that a job may have several of: a minion or a label.
//
// Jobs that were stored in format 6 or earlier also have terms for pairs and triples of these. Nothing looks those up,
// and as one hash cannot be told from another, they stay until their job is deleted.
type Term int64

// MetadataLabel is the term of the jobs whose metadata has the entry.
func MetadataLabel(key, text string) Term { return Term(hash("metadata", key, text)) }

// ParentLabel is the term of the jobs that an orchestration started.
func ParentLabel(jid string) Term { return Term(hash("parent", jid)) }

func minionTerm(id string) Term { return Term(hash("minion", clip(id))) }

// terms gives the terms that the change adds to its job.
func (c *Change) terms() []Term {
	terms := slices.Clone(c.Labels)
	for _, r := range c.Returns {
		terms = append(terms, minionTerm(r.Minion))
	}
	return terms
}

// terms gives the terms that a job must have to pass the filter.
func (f Filter) terms() []Term {
	terms := slices.Compact(slices.Sorted(slices.Values(f.Labels)))
	if f.Minion != "" {
		terms = append(terms, minionTerm(f.Minion))
	}
	return terms
}

// KnowsMinion reports whether any job is indexed under the id.
func (x *Index) KnowsMinion(ctx context.Context, id string) (bool, error) {
	found, err := store.All(ctx, x.db, store.Column[int64],
		`SELECT seq FROM job_terms WHERE term = $1 ORDER BY shape DESC, seq DESC LIMIT 1`, int64(minionTerm(id)))
	return len(found) > 0, err
}

// sampleSize is how many of a term's index entries are read to judge how common it is.
const sampleSize = 500

// frequency is an estimate of how common a term is.
type frequency struct {
	// jobs counts the term's jobs, up to sampleSize.
	jobs int
	// shape and seq say where a full sample ends. All samples run down from the same end of the index's order,
	// so the one that gets further is that of the rarer term.
	shape, seq int64
}

func (a frequency) compare(b frequency) int {
	return cmp.Or(cmp.Compare(a.jobs, b.jobs), cmp.Compare(a.shape, b.shape), cmp.Compare(a.seq, b.seq))
}

func (x *Index) frequency(ctx context.Context, term Term) (frequency, error) {
	// The order also keeps PostgreSQL to the index, as it may expect a scan of the table to meet the limit sooner.
	const entries = `SELECT shape, seq FROM job_terms WHERE term = $1 ORDER BY shape DESC, seq DESC`
	f, err := store.One(ctx, x.db, func(row store.Scanner) (frequency, error) {
		full := frequency{jobs: sampleSize}
		err := row.Scan(&full.shape, &full.seq)
		return full, err
	}, entries+` LIMIT 1 OFFSET $2`, int64(term), sampleSize-1)
	if errors.Is(err, sql.ErrNoRows) {
		const count = `SELECT COUNT(*) FROM (` + entries + ` LIMIT $2) AS sample`
		f.jobs, err = store.One(ctx, x.db, store.Column[int], count, int64(term), sampleSize)
	}
	return f, err
}

// rarestFirst sorts a filter's terms, so that its query walks the jobs of the rarest and looks up the others.
func (x *Index) rarestFirst(ctx context.Context, terms []Term) ([]Term, error) {
	if len(terms) < 2 {
		return terms, nil
	}
	frequencies := map[Term]frequency{}
	for _, term := range terms {
		f, err := x.frequency(ctx, term)
		if err != nil {
			return nil, err
		}
		frequencies[term] = f
	}
	byFrequency := func(a, b Term) int { return frequencies[a].compare(frequencies[b]) }
	return slices.SortedStableFunc(slices.Values(terms), byFrequency), nil
}
