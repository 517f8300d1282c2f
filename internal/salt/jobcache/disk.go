package jobcache

import (
	"context"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// layout is how a job cache arranges its files in the folder "jobs" of the master's cachedir.
type layout interface {
	// List is that of Reader.
	List(ctx context.Context) (Listing, error)
	// openJob reads all of a job but its returns, and names the minions that have one.
	// It gives fs.ErrNotExist for a job that the cache lacks.
	openJob(jid string) (job *diskJob, answered []string, err error)
	// readReturn adds a minion's return to its job.
	readReturn(job *diskJob, minion string)
	// jobPaths gives what exists while the cache has a job, and what exists if the job's returns are not stored.
	jobPaths(jid string) (job, nocache string)
	// returnPaths gives what the master makes first when it stores a return, and the file that then holds it.
	returnPaths(jid, minion string) (first, file string)
}

// diskCache reads a job cache that is files on this host.
type diskCache struct {
	layout
	cache normalize.Cache
	root  string
}

func (*diskCache) Direct() bool { return true }

func (*diskCache) Close() error { return nil }

func (c *diskCache) List(ctx context.Context) (Listing, error) {
	if err := c.check(); err != nil {
		return Listing{}, err
	}
	listing, err := c.layout.List(ctx)
	if err != nil {
		return Listing{}, storeError(c.cache.Name, err)
	}
	return listing, nil
}

// check tells a cache that is away from one that is empty.
func (c *diskCache) check() error {
	_, err := os.ReadDir(c.root)
	if errors.Is(err, fs.ErrNotExist) {
		// A master that has run no job may lack the folder, but not its cachedir.
		_, err = os.Stat(filepath.Dir(c.root))
	}
	if err != nil {
		return storeError(c.cache.Name, err)
	}
	return nil
}

func (c *diskCache) Read(ctx context.Context, jids []string) (Batch, error) {
	batch, _, err := c.readWithin(ctx, jids, math.MaxInt64)
	return batch, err
}

func (c *diskCache) readSome(ctx context.Context, jids []string) (Batch, []string, error) {
	return c.readWithin(ctx, jids, partBytes)
}

// readWithin reads the jobs that fit in so many bytes, and names the others.
func (c *diskCache) readWithin(ctx context.Context, jids []string, bytes int64) (batch Batch, left []string, _ error) {
	var budget atomic.Int64
	budget.Store(bytes)
	parts, err := inParallel(ctx, jids, func(jid string) (Batch, error) { return c.readJob(jid, &budget), nil })
	if err != nil {
		return Batch{}, nil, err
	}
	for i, part := range parts {
		if part.Unfinished {
			left = append(left, jids[i])
		}
		batch.Records = append(batch.Records, part.Records...)
		batch.Skipped += part.Skipped
	}
	if len(batch.Records) == 0 {
		err = c.check()
	}
	return batch, left, err
}

func (c *diskCache) readJob(jid string, budget *atomic.Int64) Batch {
	if budget.Load() < 0 {
		return Batch{Unfinished: true}
	}
	job, answered, err := c.openJob(jid)
	if err != nil {
		return unreadJob(err)
	}
	budget.Add(int64(-job.size))
	for _, minion := range answered {
		if budget.Load() < 0 {
			return Batch{Unfinished: true}
		}
		before := job.size
		c.readReturn(job, minion)
		budget.Add(int64(before - job.size))
	}
	return job.batch(c.cache)
}

func (c *diskCache) readParts(ctx context.Context, jid string, each func(Batch) error) error {
	job, answered, err := c.openJob(jid)
	if err != nil {
		return each(unreadJob(err))
	}
	job.size = 0
	for _, minion := range answered {
		if job.size > partBytes {
			part := job.batch(c.cache)
			part.Unfinished = true
			job.stored.Returns, job.size = value.NewMap(), 0
			if err := each(part); err != nil {
				return err
			}
		}
		c.readReturn(job, minion)
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return each(job.batch(c.cache))
}

// unreadJob is the batch of a job that the cache lacks, or of a bad record.
func unreadJob(err error) Batch {
	if errors.Is(err, fs.ErrNotExist) {
		return Batch{}
	}
	return Batch{Skipped: 1}
}

// inParallel applies f to each item on all processors, and keeps their order.
func inParallel[In, Out any](ctx context.Context, items []In, f func(In) (Out, error)) ([]Out, error) {
	results := make([]Out, len(items))
	group, ctx := errgroup.WithContext(ctx)
	workers := min(runtime.GOMAXPROCS(0), len(items))
	for worker := range workers {
		group.Go(func() error {
			for i := worker; i < len(items); i += workers {
				if err := ctx.Err(); err != nil {
					return err
				}
				result, err := f(items[i])
				if err != nil {
					return err
				}
				results[i] = result
			}
			return nil
		})
	}
	return results, group.Wait()
}
