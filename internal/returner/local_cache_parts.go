package returner

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/saltgate/saltgate/normalize/value"
)

func (c *localCache) readSome(ctx context.Context, jids []string) (Batch, []string, error) {
	return c.readWithin(ctx, jids, partBytes)
}

func (c *localCache) readParts(ctx context.Context, jid string, each func(Batch) error) error {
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
	job.size = 0
	for _, entry := range slices.DeleteFunc(entries, func(e os.DirEntry) bool { return !e.IsDir() }) {
		if job.size > partBytes {
			part := job.batch(c.cache)
			part.Unfinished, job.stored.Returns, job.size = true, value.NewMap(), 0
			if err := each(part); err != nil {
				return err
			}
		}
		if job.read(dir, entry); ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return each(job.batch(c.cache))
}
