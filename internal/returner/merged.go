package returner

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
	var all Batch
	records := make(map[string]normalize.Record, len(jids))
	for _, r := range m {
		// The master is not asked about a job that another store has whole.
		wanted := slices.DeleteFunc(slices.Clone(jids), func(jid string) bool {
			record, found := records[jid]
			return found && !record.Lossy && !r.Direct()
		})
		part, err := r.Read(ctx, wanted)
		if err != nil {
			return Batch{}, err
		}
		all.Skipped += part.Skipped
		for _, record := range part.Records {
			if earlier, found := records[record.Load.JID]; found {
				record = earlier.Merge(record)
			}
			records[record.Load.JID] = record
		}
	}
	for _, jid := range jids {
		if record, found := records[jid]; found {
			all.Records = append(all.Records, record)
		}
	}
	return all, nil
}
