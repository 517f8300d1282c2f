package jobcache

import (
	"context"

	"github.com/saltgate/saltgate/normalize"
)

// partBytes is how much of a store's data one batch of a Stream holds, give or take a few returns.
const partBytes = 2 << 20

// bounded is a Reader that can stop reading when it holds partBytes.
type bounded interface {
	// readSome is Read for the jobs that fit in one batch. It names the others.
	readSome(ctx context.Context, jids []string) (batch Batch, left []string, err error)
	// readParts reads one job in batches, each as if the store had no other returns. Those that are full are Unfinished.
	readParts(ctx context.Context, jid string, each func(Batch) error) error
}

// boundedOf gives a reader's own bounds. One without any, such as the master, answers in one batch.
func boundedOf(r Reader) bounded {
	if b, ok := r.(bounded); ok {
		return b
	}
	return unbounded{r}
}

type unbounded struct{ Reader }

func (u unbounded) readSome(ctx context.Context, jids []string) (Batch, []string, error) {
	batch, err := u.Read(ctx, jids)
	return batch, nil, err
}

func (u unbounded) readParts(ctx context.Context, jid string, each func(Batch) error) error {
	batch, err := u.Read(ctx, []string{jid})
	if err != nil {
		return err
	}
	return each(batch)
}

// Stream is Read in one or more batches, which are bounded in size if the store is read directly. A job that does not fit
// comes after the other jobs, in batches of its own. All but its last are Unfinished.
func Stream(ctx context.Context, r Reader, jids []string, each func(Batch) error) (err error) {
	if f, ok := r.(*reloadingReader); ok {
		r, err = f.current()
		if err != nil {
			return err
		}
	}
	batch, left, err := boundedOf(r).readSome(ctx, jids)
	if err != nil {
		return err
	}
	if err := each(batch); err != nil {
		return err
	}
	for _, jid := range left {
		job := partAssembler{each: each, delivered: map[string]bool{}}
		if err := boundedOf(r).readParts(ctx, jid, job.add); err != nil {
			return err
		}
		if err := job.flush(false); err != nil {
			return err
		}
	}
	return nil
}

// partAssembler passes the batches of one job on, so that they add up to the record that Read gives.
type partAssembler struct {
	each func(Batch) error
	// known is the job so far. Of a return that has been delivered it keeps only the minion.
	known     *normalize.Record
	delivered map[string]bool
	skipped   int
}

func (p *partAssembler) add(batch Batch) error {
	p.skipped += batch.Skipped
	for _, record := range batch.Records {
		record.Lossy = record.Lossy || batch.Unfinished // A store may find out at any return that it lacks one.
		if p.known != nil {
			record = p.known.Merge(record)
		}
		p.known = &record
	}
	if batch.Unfinished {
		return p.flush(true)
	}
	return nil
}

// flush passes on the new returns. One that is lost waits for the end, as another store may have it.
func (p *partAssembler) flush(unfinished bool) error {
	batch := Batch{Skipped: p.skipped, Unfinished: unfinished}
	p.skipped = 0
	if p.known == nil {
		return p.each(batch)
	}
	record := *p.known
	record.Returns = nil
	for i, ret := range p.known.Returns {
		if !p.delivered[ret.Minion] && (!ret.Lost || !unfinished) {
			record.Returns = append(record.Returns, ret)
			p.delivered[ret.Minion] = true
			p.known.Returns[i] = normalize.Return{Minion: ret.Minion}
		}
	}
	if unfinished { // The rest must not seem silent.
		record.Load.Minions, record.Load.Missing = nil, nil
	}
	batch.Records = []normalize.Record{record}
	return p.each(batch)
}
