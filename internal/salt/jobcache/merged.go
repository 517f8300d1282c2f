package jobcache

import (
	"context"
	"errors"
	"slices"

	"github.com/saltgate/saltgate/normalize"
)

// merged reads several stores as one: the members of multi_returner, or ext_job_cache with the master's own cache.
// Where they differ, the earlier one counts.
type merged []Reader

func (m merged) Direct() bool {
	return !slices.ContainsFunc(m, func(r Reader) bool { return !r.Direct() })
}

func (m merged) Close() (err error) {
	for _, r := range m {
		err = errors.Join(err, r.Close())
	}
	return err
}

func (m merged) List(ctx context.Context) (Listing, error) {
	var all Listing
	for _, r := range m {
		part, err := r.List(ctx)
		if err != nil {
			return Listing{}, err
		}
		all = Listing{append(all.JIDs, part.JIDs...), all.Skipped + part.Skipped, all.Partial || part.Partial}
	}
	all.JIDs = newListing(all.JIDs).JIDs
	return all, nil
}

func (m merged) Read(ctx context.Context, jids []string) (Batch, error) {
	batch, _, err := m.join(jids, func(r Reader, wanted []string) (Batch, []string, error) {
		return unbounded{r}.readSome(ctx, wanted)
	})
	return batch, err
}

func (m merged) readSome(ctx context.Context, jids []string) (Batch, []string, error) {
	return m.join(jids, func(r Reader, wanted []string) (Batch, []string, error) {
		return boundedOf(r).readSome(ctx, wanted)
	})
}

// join merges what read gives of each store. A job that it leaves out of one is left out of all.
func (m merged) join(
	jids []string, read func(Reader, []string) (Batch, []string, error),
) (all Batch, left []string, _ error) {
	records := make(map[string]normalize.Record, len(jids))
	for _, r := range m {
		part, unread, err := read(r, slices.DeleteFunc(slices.Clone(jids), func(jid string) bool {
			record, found := records[jid]
			return slices.Contains(left, jid) || skipStore(r, found && !record.Lossy)
		}))
		if err != nil {
			return Batch{}, nil, err
		}
		all.Skipped += part.Skipped
		left = append(left, unread...)
		for _, record := range part.Records {
			if earlier, found := records[record.Load.JID]; found {
				record = earlier.Merge(record)
			}
			records[record.Load.JID] = record
		}
	}
	for _, jid := range jids {
		if record, found := records[jid]; found && !slices.Contains(left, jid) {
			all.Records = append(all.Records, record)
		}
	}
	return all, left, nil
}

func (m merged) readParts(ctx context.Context, jid string, each func(Batch) error) error {
	whole := false
	for _, r := range m {
		if skipStore(r, whole) {
			continue
		}
		err := boundedOf(r).readParts(ctx, jid, func(part Batch) error {
			whole = whole || !part.Unfinished && len(part.Records) > 0 && !part.Records[0].Lossy
			return each(part)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// skipStore avoids the cost of asking the master for a job that another store already has whole.
func skipStore(r Reader, wholeElsewhere bool) bool { return wholeElsewhere && !r.Direct() }
