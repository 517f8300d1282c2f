package retention

import (
	"context"
	"time"
)

// Rule says which records of one kind must stay. The zero value keeps none.
type Rule struct {
	// For is the age up to which a record stays.
	For time.Duration
	// UnknownBefore is set after an upgrade from a version that did not store its retention, until the operator gives
	// one. Records from before that time stay, whatever their age.
	UnknownBefore time.Time
}

// Keeps reports whether a record from that time must stay.
func (r Rule) Keeps(recorded, now time.Time) bool {
	return recorded.Before(r.UnknownBefore) || r.For > 0 && now.Sub(recorded) < r.For
}

// KeepsAll reports whether no record is free to go.
func (r Rule) KeepsAll(now time.Time) bool { return r.UnknownBefore.After(now.Add(-r.For)) }

// Always gives the rule itself. It takes the place of Policy.Rule where no retention is stored.
func (r Rule) Always(context.Context) (Rule, error) { return r, nil }

func (r Rule) String() string {
	if !r.UnknownBefore.IsZero() {
		return "unknown"
	}
	return r.For.String()
}

// Span is the times of the oldest and the newest record of a kind. It is zero if there is none.
type Span struct{ Oldest, Newest time.Time }

// endOfTime is an UnknownBefore that holds for every record.
var endOfTime = time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC)

// unknownBefore gives Rule.UnknownBefore for the records of a version that did not store its retention.
// They all stay. If they span more time than the default would have left, the retention was longer, and later
// records stay too. Otherwise later ones go by the default, or an upgrade would fill the disk of everybody who uses it.
func (s Span) unknownBefore(keptByDefault time.Duration, now time.Time) time.Time {
	const slack = 24 * time.Hour // Removals come late, as they are made in rounds.
	switch {
	case s.Oldest.IsZero():
		return time.Time{}
	case s.Newest.Sub(s.Oldest) > keptByDefault+slack:
		return endOfTime
	case s.Newest.After(now):
		return s.Newest.Add(time.Second)
	default:
		return now.Add(time.Second)
	}
}
