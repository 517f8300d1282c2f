package index

import (
	"slices"
	"strconv"
)

// Term is an attribute that has many values, and that a job may have several of: a minion or a label.
//
// Two terms can each be common and never occur together, so a job is also filed under each pair that a filter can
// ask for. A wide job, which would have too many pairs, is filed under its labels paired with wide instead.
type Term int64

const (
	// MaxPaired is the most minions that a job can have without being wide, and maxPairs the most pairs.
	MaxPaired = 32
	maxPairs  = 100

	wide Term = 0
)

// MetadataLabel belongs to the jobs whose metadata has the entry.
func MetadataLabel(key, text string) Term { return Term(hash("metadata", key, text)) }

// ParentLabel belongs to the jobs that an orchestration started.
func ParentLabel(jid string) Term { return Term(hash("parent", jid)) }

func minionTerm(id string) Term { return Term(hash("minion", clip(id))) }

func pair(a, b Term) Term {
	return Term(hash("pair", strconv.FormatInt(int64(min(a, b)), 16), strconv.FormatInt(int64(max(a, b)), 16)))
}

// terms gives the terms that the change adds to its job.
func (c *Change) terms() []Term {
	terms := slices.Clone(c.Labels)
	for _, r := range c.Returns {
		terms = append(terms, minionTerm(r.Minion))
	}
	n := len(c.Labels)
	isWide := len(c.Minions) > MaxPaired || n*len(c.Minions)+n*(n-1)/2 > maxPairs
	for i, label := range c.Labels {
		if isWide {
			terms = append(terms, pair(label, wide))
			continue
		}
		for _, other := range c.Labels[:i] {
			terms = append(terms, pair(label, other))
		}
		for _, minion := range c.Minions {
			terms = append(terms, pair(label, minionTerm(minion)))
		}
	}
	return terms
}

// searches gives lists of terms. A job has the filter's minion and labels if it has all the terms of one list.
func (f Filter) searches() [][]Term {
	terms := slices.Compact(slices.Sorted(slices.Values(f.Labels)))
	if f.Minion != "" {
		terms = append(terms, minionTerm(f.Minion))
	}
	if len(terms) < 2 {
		return [][]Term{terms}
	}
	label, others := terms[0], terms[1:]
	pairs := make([]Term, len(others))
	for i, other := range others {
		pairs[i] = pair(label, other)
	}
	return [][]Term{pairs, append([]Term{pair(label, wide)}, others...)}
}
