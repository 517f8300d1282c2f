package tracker

import (
	"slices"
	"time"
)

// journalSize is the number of changes that are always remembered.
const journalSize = 10_000

// journal numbers the latest writes to the index.
type journal struct {
	// forgotten counts the writes before jids.
	forgotten uint64
	jids      []string
}

// newJournal starts at the time, so that the numbers of an earlier leader's journal mean nothing to it.
func newJournal() journal { return journal{forgotten: uint64(time.Now().UnixNano())} }

func (j *journal) add(jid string) {
	if len(j.jids) == 2*journalSize {
		j.forgotten += journalSize
		j.jids = slices.Clone(j.jids[journalSize:])
	}
	j.jids = append(j.jids, jid)
}

// reset forgets every write and skips a number, so that no earlier number gives a whole excerpt.
func (j *journal) reset() {
	j.forgotten += uint64(len(j.jids)) + 1
	j.jids = nil
}

// Excerpt is the end of a journal.
type Excerpt struct {
	JIDs []string
	// Next is the number of the next write.
	Next uint64
	// Whole is false if the journal no longer has all that was asked for.
	Whole bool
}

// since gives the writes from number first on.
func (j *journal) since(first uint64) Excerpt {
	next := j.forgotten + uint64(len(j.jids)) + 1
	if first <= j.forgotten || first > next {
		return Excerpt{Next: next}
	}
	return Excerpt{JIDs: slices.Clone(j.jids[first-j.forgotten-1:]), Next: next, Whole: true}
}
