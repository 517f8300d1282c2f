package returner

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/saltgate/saltgate/normalize/value"
)

// partBytes is how much of local_cache's returns one batch of a Stream holds, give or take one return for each processor.
const partBytes = 8 << 20

// streamer is a Reader that can tell the size of a job before it has read all of it.
type streamer interface {
	stream(ctx context.Context, jids []string, each func(Batch) error) error
}

// Stream is Read in one or more batches, which on local_cache are bounded in size. A job that does not fit comes
// in several batches, after the other jobs. All but its last are Unfinished.
func Stream(ctx context.Context, r Reader, jids []string, each func(Batch) error) error {
	if s, ok := r.(streamer); ok {
		return s.stream(ctx, jids, each)
	}
	batch, err := r.Read(ctx, jids)
	if err != nil {
		return err
	}
	return each(batch)
}

func (f *following) stream(ctx context.Context, jids []string, each func(Batch) error) error {
	reader, err := f.current()
	if err != nil {
		return err
	}
	return Stream(ctx, reader, jids, each)
}

func (c *localCache) stream(ctx context.Context, jids []string, each func(Batch) error) error {
	var room atomic.Int64
	room.Store(partBytes)
	batch, left, err := c.readWithin(ctx, jids, &room)
	if err == nil {
		err = each(batch)
	}
	for i := 0; i < len(left) && err == nil; i++ {
		err = c.streamJob(ctx, left[i], each)
	}
	return err
}

func (c *localCache) streamJob(ctx context.Context, jid string, each func(Batch) error) error {
	dir := filepath.Join(c.root, c.folder(jid))
	entries, err := os.ReadDir(dir)
	if err != nil {
		return each(unreadFolder(err))
	}
	job := newJobFolder(jid)
	for _, entry := range entries {
		if !entry.IsDir() {
			job.read(dir, entry)
		}
	}
	for _, entry := range slices.DeleteFunc(entries, func(e os.DirEntry) bool { return !e.IsDir() }) {
		if job.size > partBytes {
			if err := each(job.part(c)); err != nil {
				return err
			}
		}
		if job.read(dir, entry); ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return each(job.batch(c.cache))
}

// part takes out the returns that have been read. It does not say who was expected, or the rest would seem silent.
func (j *jobFolder) part(c *localCache) Batch {
	batch := j.batch(c.cache)
	for i := range batch.Records {
		batch.Records[i].Load.Minions, batch.Records[i].Load.Missing = nil, nil
	}
	batch.Unfinished, j.stored.Returns, j.size = true, value.NewMap(), 0
	return batch
}
