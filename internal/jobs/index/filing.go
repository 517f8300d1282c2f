package index

import (
	"context"
	"slices"

	"github.com/saltgate/saltgate/internal/platform/store"
)

// filing is where a stored job is filed.
type filing struct {
	jid        string
	seq, shape int64
}

// filings gives the jobs that have one of the keys in a column.
func filings[K any](ctx context.Context, tx *store.Tx, column string, keys []K) (all []filing, err error) {
	for some := range slices.Chunk(keys, lookupSize) {
		var q query
		q.add(`SELECT jid, seq, shape FROM jobs WHERE ` + column + ` IN `)
		addList(&q, some)
		found, err := store.All(ctx, tx, func(row store.Scanner) (f filing, err error) {
			err = row.Scan(&f.jid, &f.seq, &f.shape)
			return f, err
		}, q.text.String(), q.args...)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

// places knows, within a transaction, where the jobs that it writes are filed and which places are taken.
type places struct {
	tx    *store.Tx
	byJID map[string]filing
	// taken has an entry for each place that has been looked at.
	taken map[int64]bool
}

// findPlaces looks up all the changes at once, as a query for each would be a round trip for each.
func findPlaces(ctx context.Context, tx *store.Tx, known *knownJIDs, changes []Change) (*places, error) {
	p := &places{tx: tx, byJID: map[string]filing{}, taken: map[int64]bool{}}
	var jids []string
	for i := range changes {
		if known.mayHold(changes[i].JID) {
			jids = append(jids, changes[i].JID)
		}
	}
	stored, err := filings(ctx, tx, "jid", jids)
	if err != nil {
		return nil, err
	}
	for _, f := range stored {
		p.file(f)
	}
	var wanted []int64
	for i := range changes {
		if _, filed := p.byJID[changes[i].JID]; !filed {
			wanted = append(wanted, place(changes[i].Started))
		}
	}
	return p, p.lookAt(ctx, wanted...)
}

func (p *places) file(f filing) { p.byJID[f.jid], p.taken[f.seq] = f, true }

func (p *places) lookAt(ctx context.Context, seqs ...int64) error {
	others, err := filings(ctx, p.tx, "seq", seqs)
	for _, seq := range seqs {
		p.taken[seq] = false
	}
	for _, f := range others {
		p.taken[f.seq] = true
	}
	return err
}

// free gives the first place from seq on that no job has.
func (p *places) free(ctx context.Context, seq int64) (int64, error) {
	for ; ; seq++ {
		if _, seen := p.taken[seq]; !seen {
			if err := p.lookAt(ctx, seq); err != nil {
				return 0, err
			}
		}
		if !p.taken[seq] {
			return seq, nil
		}
	}
}
