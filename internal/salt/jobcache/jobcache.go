// Package jobcache reads the master's job cache, whichever returner keeps it, and never writes to it.
// It reads the common stores directly, and any other through the master.
// It depends on link, config, certs and normalize.
package jobcache

import (
	"context"
	"slices"

	"github.com/saltgate/saltgate/normalize"
	"github.com/saltgate/saltgate/normalize/value"
)

// Reader reads one job cache. It is safe for concurrent use.
//
// A record that cannot be decoded is skipped and counted. A store that cannot be reached is an
// error, never an empty answer.
type Reader interface {
	// List names every job in the cache.
	List(ctx context.Context) (Listing, error)
	// Read gives the records of these jobs, in the same order. It leaves out those that the cache lacks.
	Read(ctx context.Context, jids []string) (Batch, error)
	// Direct reports whether the store itself is read. If not, each call loads the master and adds a job to the cache.
	Direct() bool
	// Close ends the reader's connections.
	Close() error
}

// Listing names the jobs in a cache.
type Listing struct {
	// JIDs are newest first.
	JIDs []string
	// Skipped counts the entries that are no job.
	Skipped int
	// Partial says that the cache may hold jobs that are not listed, so none may be expired for its absence.
	Partial bool
}

// Batch is the answer to one Read.
type Batch struct {
	Records []normalize.Record
	// Skipped counts the loads and returns that could not be decoded.
	Skipped int
	// Unfinished says that more of the batch's one job follows in a Stream.
	Unfinished bool
}

// newListing sorts the names that a store gave, and counts those that are no jid.
func newListing(names []string) Listing {
	slices.Sort(names)
	names = slices.Compact(names)
	total := len(names)
	jids := slices.DeleteFunc(names, func(name string) bool { return !normalize.ValidJID(name) })
	slices.Reverse(jids)
	return Listing{JIDs: jids, Skipped: total - len(jids)}
}

// add normalizes one stored job. One of which the store holds nothing is left out.
func (b *Batch) add(cache normalize.Cache, stored normalize.Stored) {
	if len(stored.Loads) == 0 && stored.Returns.Len() == 0 {
		return
	}
	record, skipped, ok := cache.Record(stored)
	if ok {
		b.Records = append(b.Records, record)
	} else {
		skipped = max(skipped, 1)
	}
	b.Skipped += skipped
}

// storedJobs gathers the rows that a store gives for some jobs, in any order.
type storedJobs map[string]*normalize.Stored

func (s storedJobs) job(jid string) *normalize.Stored {
	if s[jid] == nil {
		s[jid] = &normalize.Stored{JID: jid, Returns: value.NewMap()}
	}
	return s[jid]
}

func (s storedJobs) addLoad(jid string, load any) {
	job := s.job(jid)
	job.Loads = append(job.Loads, load)
}

func (s storedJobs) batch(cache normalize.Cache, jids []string) (batch Batch) {
	for _, jid := range jids {
		batch.add(cache, *s.job(jid))
	}
	return batch
}

// decodeJSON reads a load or a whole return that a returner stored as JSON.
func decodeJSON(text []byte) any {
	if v, _ := value.ParsePythonJSON(text); v != nil {
		if m, ok := v.(*value.Map); ok {
			return m
		}
	}
	return normalize.Unreadable{}
}

// decodeReturn is decodeJSON for a return, which must hold a value.
func decodeReturn(text []byte) any {
	if m, _ := decodeJSON(text).(*value.Map); m.Has("return") {
		return m
	}
	return normalize.Unreadable{}
}
