package jobcache

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/saltgate/saltgate/normalize"
)

// rowStore is a server that keeps each load and return as a row, a document or a field.
type rowStore interface {
	List(ctx context.Context) (Listing, error)
	// rows calls each for all that it holds of these jobs, a job's loads before its returns, and stops at its first error.
	rows(ctx context.Context, jids []string, each func(row) error) error
	Close() error
}

// row is a load or a return.
type row struct {
	jid string
	// minion is set for a return, and for a copy of one that lies among the loads.
	minion string
	isLoad bool
	// content is a *value.Map, or normalize.Unreadable. size is its bytes in the store.
	content any
	size    int
}

func (s storedJobs) add(r row) {
	if r.isLoad {
		s.addLoad(r.jid, r.content)
	} else {
		s.job(r.jid).Returns.Set(r.minion, r.content)
	}
}

// rowReader is the Reader of a rowStore.
type rowReader struct {
	rowStore
	cache normalize.Cache
}

var errNoRoom = errors.New("the jobs do not fit in one batch")

func (rowReader) Direct() bool { return true }

func (r rowReader) Read(ctx context.Context, jids []string) (Batch, error) {
	return r.readWithin(ctx, jids, math.MaxInt)
}

// readSome reads all of the jobs or none, as their rows come in any order.
func (r rowReader) readSome(ctx context.Context, jids []string) (Batch, []string, error) {
	batch, err := r.readWithin(ctx, jids, partBytes)
	if errors.Is(err, errNoRoom) {
		return Batch{}, jids, nil
	}
	return batch, nil, err
}

func (r rowReader) readWithin(ctx context.Context, jids []string, budget int) (Batch, error) {
	jobs := storedJobs{}
	err := r.rows(ctx, jids, func(next row) error {
		budget -= next.size
		if budget < 0 {
			return errNoRoom
		}
		jobs.add(next)
		return nil
	})
	if err != nil {
		return Batch{}, err
	}
	return jobs.batch(r.cache, jids), nil
}

func (r rowReader) readParts(ctx context.Context, jid string, each func(Batch) error) error {
	jobs, jids := storedJobs{}, []string{jid}
	var loads []any
	size, latest := 0, ""
	err := r.rows(ctx, jids, func(next row) error {
		if next.minion == "" && next.isLoad {
			loads = append(loads, next.content)
			jobs.add(next)
			return nil
		}
		// A runner's result and its copy are understood only together.
		if size > partBytes && next.minion != latest {
			part := jobs.batch(r.cache, jids)
			part.Unfinished = true
			jobs, size = storedJobs{}, 0
			jobs.job(jid).Loads = slices.Clone(loads)
			if err := each(part); err != nil {
				return err
			}
		}
		jobs.add(next)
		size += next.size
		latest = next.minion
		return nil
	})
	if err != nil {
		return err
	}
	return each(jobs.batch(r.cache, jids))
}
