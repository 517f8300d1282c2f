package index

import (
	"context"
	"slices"

	"github.com/saltgate/saltgate/internal/platform/store"
)

// entry is the keys under which a stored job is indexed.
type entry struct {
	jid        string
	seq, shape int64
}

func scanEntry(row store.Scanner) (e entry, err error) {
	err = row.Scan(&e.jid, &e.seq, &e.shape)
	return e, err
}

// findEntries gives the entries of the jobs that have one of the keys in a column.
func findEntries[K any](ctx context.Context, tx *store.Tx, column string, keys []K) ([]entry, error) {
	var all []entry
	for some := range slices.Chunk(keys, lookupSize) {
		var q query
		q.add(`SELECT jid, seq, shape FROM jobs WHERE ` + column + ` IN `)
		addList(&q, some)
		found, err := store.All(ctx, tx, scanEntry, q.text.String(), q.args...)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

// sequencer knows, within a transaction, the entries of the jobs that it writes, and gives each new job a free Seq.
type sequencer struct {
	tx    *store.Tx
	byJID map[string]entry
	// taken has a key for each Seq that has been looked up.
	taken map[int64]bool
}

// newSequencer looks up all the changes at once, as a query for each would be a round trip for each.
func newSequencer(ctx context.Context, tx *store.Tx, known *knownJIDs, changes []Change) (*sequencer, error) {
	s := &sequencer{tx: tx, byJID: map[string]entry{}, taken: map[int64]bool{}}
	var jids []string
	for i := range changes {
		if known.mayHold(changes[i].JID) {
			jids = append(jids, changes[i].JID)
		}
	}
	stored, err := findEntries(ctx, tx, "jid", jids)
	if err != nil {
		return nil, err
	}
	for _, e := range stored {
		s.record(e)
	}
	var wanted []int64
	for i := range changes {
		if _, found := s.byJID[changes[i].JID]; !found {
			wanted = append(wanted, seqAt(changes[i].Started))
		}
	}
	return s, s.lookUp(ctx, wanted...)
}

func (s *sequencer) record(e entry) {
	s.byJID[e.jid] = e
	s.taken[e.seq] = true
}

// lookUp finds out which of the seqs are taken. That of a deleted job stays taken until Sweep is done with it,
// or a new job would inherit the old one's returns and lose its own to the sweep.
func (s *sequencer) lookUp(ctx context.Context, seqs ...int64) error {
	for some := range slices.Chunk(seqs, lookupSize) {
		var q query
		q.add(`SELECT seq FROM (SELECT seq FROM jobs UNION ALL SELECT seq FROM job_deleted) AS used WHERE seq IN `)
		addList(&q, some)
		used, err := store.All(ctx, s.tx, store.Column[int64], q.text.String(), q.args...)
		if err != nil {
			return err
		}
		for _, seq := range some {
			s.taken[seq] = slices.Contains(used, seq)
		}
	}
	return nil
}

// nextFree gives the first Seq from seq on that is not taken.
func (s *sequencer) nextFree(ctx context.Context, seq int64) (int64, error) {
	for ; ; seq++ {
		if _, seen := s.taken[seq]; !seen {
			if err := s.lookUp(ctx, seq); err != nil {
				return 0, err
			}
		}
		if !s.taken[seq] {
			return seq, nil
		}
	}
}
