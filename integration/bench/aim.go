package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// result is a measured case, a row of the suite's own, or a note.
type result struct {
	name                string
	ours, peer, tornado figures
	aim                 aim
	cells               []string
	note                string
}

// figures is what was measured of one side. What was not measured is zero.
type figures struct {
	side      string
	latencies []time.Duration
	// rate is calls a second, and cpu the time for a call, on 16 connections.
	rate float64
	cpu  time.Duration
}

// quantile returns the latency at q, from 0 to 1, by nearest rank.
func (f figures) quantile(q float64) time.Duration {
	if len(f.latencies) == 0 {
		return 0
	}
	sorted := slices.Sorted(slices.Values(f.latencies))
	return sorted[int(q*float64(len(sorted)-1)+0.5)]
}

func (f figures) median() time.Duration { return f.quantile(0.5) }

// best gives, for each measure, the better figure of two peers. Aims are judged against it.
func (f figures) best(other figures) figures {
	if len(other.latencies) == 0 {
		return f
	}
	if other.median() < f.median() {
		f.latencies = other.latencies
	}
	f.rate, f.cpu = max(f.rate, other.rate), min(f.cpu, other.cpu)
	return f
}

func ratio[T float64 | time.Duration](a, b T) float64 {
	if b == 0 {
		return 0
	}
	return float64(a) / float64(b)
}

// aim is what a case should reach. A miss is printed, and does not fail the run.
type aim []goal

type goal struct {
	text string
	met  func(ours, peer figures) bool
}

// and joins two aims.
func (a aim) and(other aim) aim { return slices.Concat(a, other) }

// serial leaves out the goals that need the phase with 16 connections.
func (a aim) serial() aim {
	return slices.DeleteFunc(slices.Clone(a), func(g goal) bool {
		return strings.HasSuffix(g.text, "throughput")
	})
}

// faster wants the peer's median to be at least n times ours.
func faster(n float64) aim {
	return aim{{fmt.Sprintf("%g× median", n), func(ours, peer figures) bool {
		return ratio(peer.median(), ours.median()) >= n
	}}}
}

// throughput wants n times the peer's calls a second on 16 connections.
func throughput(n float64) aim {
	return aim{{fmt.Sprintf("%g× throughput", n), func(ours, peer figures) bool {
		return ratio(ours.rate, peer.rate) >= n
	}}}
}

// within wants our median to be at most n times the peer's.
func within(n float64) aim {
	return aim{{fmt.Sprintf("at most %g× the time", n), func(ours, peer figures) bool {
		return ratio(ours.median(), peer.median()) <= n
	}}}
}

// withinATenth wants our median to be at most a tenth above the peer's.
func withinATenth() aim {
	return aim{{"within a tenth", within(1.1)[0].met}}
}
