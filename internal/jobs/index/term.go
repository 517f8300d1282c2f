package index

import (
	"slices"
	"strconv"
)

// Term is an attribute that has many values, and that a job may have several of: a minion or a label.
//
// Terms can each be common and never occur together, so a job is also filed under each pair and triple that a filter
// can ask for. Where that would be too many, wide takes the place of all its minions. If its labels alone have too
// many, it is filed as crowded and under each label paired with wide.
type Term int64

const (
	// MaxPaired is the most minions that a job can have without being wide.
	MaxPaired = 32
	// maxCombinations bounds the pairs and triples of a job, and maxCombined the terms of a filter whose triples are looked at.
	maxCombinations, maxCombined = 200, 5

	wide Term = 0
	// crowded is also the term of the jobs from before there were triples.
	crowded Term = 1
)

// MetadataLabel belongs to the jobs whose metadata has the entry.
func MetadataLabel(key, text string) Term { return Term(hash("metadata", key, text)) }

// ParentLabel belongs to the jobs that an orchestration started.
func ParentLabel(jid string) Term { return Term(hash("parent", jid)) }

func minionTerm(id string) Term { return Term(hash("minion", clip(id))) }

// combine gives the term of the jobs that have two or three terms, in any order.
func combine(terms ...Term) Term {
	parts := []string{"pair"}
	for _, term := range slices.Sorted(slices.Values(terms)) {
		parts = append(parts, strconv.FormatInt(int64(term), 16))
	}
	return Term(hash(parts...))
}

// combinations gives the pairs and the triples of the labels, and those with one of the minions.
func combinations(labels, minions []Term) (pairs, triples []Term) {
	for i, a := range labels {
		for _, minion := range minions {
			pairs = append(pairs, combine(a, minion))
		}
		for j, b := range labels[:i] {
			pairs = append(pairs, combine(a, b))
			for _, c := range slices.Concat(labels[:j], minions) {
				triples = append(triples, combine(a, b, c))
			}
		}
	}
	return pairs, triples
}

func fits(labels, minions int) bool {
	pairs := labels * (labels - 1) / 2
	return labels <= maxCombinations && minions <= MaxPaired && (labels+pairs)*minions+pairs+pairs*(labels-2)/3 <= maxCombinations
}

// terms gives the terms that the change adds to its job.
func (c *Change) terms() []Term {
	terms := slices.Clone(c.Labels)
	for _, r := range c.Returns {
		terms = append(terms, minionTerm(r.Minion))
	}
	var minions []Term
	switch {
	case len(c.Labels) == 0:
		return terms
	case fits(len(c.Labels), len(c.Minions)):
		for _, id := range c.Minions {
			minions = append(minions, minionTerm(id))
		}
	case fits(len(c.Labels), 1):
		minions = []Term{wide}
	default:
		for _, label := range c.Labels {
			terms = append(terms, combine(label, wide))
		}
		return append(terms, crowded)
	}
	pairs, triples := combinations(c.Labels, minions)
	return slices.Concat(terms, pairs, triples)
}

// searches gives lists of terms. A job has the filter's minion and labels if it has all the terms of one list.
func (f Filter) searches() [][]Term {
	labels := slices.Compact(slices.Sorted(slices.Values(f.Labels)))
	var minion []Term
	if f.Minion != "" {
		minion = []Term{minionTerm(f.Minion)}
	}
	singles := slices.Concat(labels, minion)
	if len(singles) < 2 {
		return [][]Term{singles}
	}
	searches := [][]Term{together(labels, minion)}
	if minion != nil {
		searches = append(searches, append(together(labels, []Term{wide}), minion...))
	}
	if len(labels) > 1 {
		searches = append(searches, append([]Term{crowded}, singles...))
	}
	return searches
}

// together gives the largest combinations that a job with all the labels and the minion is filed under.
func together(labels, minion []Term) []Term {
	some := min(len(labels), maxCombined-len(minion))
	pairs, triples := combinations(labels[:some], minion)
	if len(triples) == 0 {
		return pairs
	}
	return append(triples, labels[some:]...)
}
