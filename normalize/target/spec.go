// Package target reads Salt's targets and matches minions against them, as
// Salt does, quirks included. It does no I/O.
//
// Salt reads a target three times, each time a little differently, and so does
// this package. Expand is the client, which splices in nodegroups. A Matcher
// is the master, which predicts who will answer, and the minion, which decides
// whether to run. Parse stands before all three: it refuses a target that
// cannot run anywhere, and warns about one that does not mean what it seems to.
//
// Releases differ. The master's prediction follows the Rules in the Settings,
// and each minion's decision follows those of its own release.
package target

import (
	"cmp"
	"iter"
	"strings"
	"time"

	"github.com/saltgate/saltgate/normalize/pyre"
)

// The types of target.
const (
	Glob        = "glob"
	PCRE        = "pcre"
	List        = "list"
	Grain       = "grain"
	GrainPCRE   = "grain_pcre"
	Pillar      = "pillar"
	PillarPCRE  = "pillar_pcre"
	PillarExact = "pillar_exact"
	IPCIDR      = "ipcidr"
	Range       = "range"
	Nodegroup   = "nodegroup"
	Compound    = "compound"

	// ResourceType and ManagingMinion are the types of the terms T@ and M@.
	ResourceType   = "resource"
	ManagingMinion = "managing_minion"

	// CompoundPillarExact exists on the master alone, which checks mine and peer calls with it.
	CompoundPillarExact = "compound_pillar_exact"
)

// Types lists the types that a job can have on every release.
var Types = []string{
	Glob, PCRE, List, Grain, GrainPCRE, Pillar, PillarPCRE, PillarExact, IPCIDR, Range, Nodegroup, Compound,
}

// The limits on a target, which hold after nodegroups are expanded.
const (
	// MaxLength bounds a list or a compound expression, in bytes.
	MaxLength = 1 << 20
	// MaxPatternLength bounds any other target, each term of a compound, and its regular
	// expressions together, in bytes.
	MaxPatternLength = pyre.MaxLength
	// MaxWords bounds the terms, operators and parentheses of a compound.
	MaxWords = 4000
	// MaxDepth bounds the nesting of parentheses. Python itself fails at 100 negated levels.
	MaxDepth = 64
	// MaxSegments bounds the parts of a grain or pillar expression.
	MaxSegments = 64
	// TimeLimit bounds the matching of one target against a fleet.
	TimeLimit = 2 * time.Second
)

const defaultDelimiter = ":"

// Spec is a target as a request or a publish carries it.
type Spec struct {
	// Tgt is a string, or a []any of ids or words.
	Tgt any
	// Type is glob if empty.
	Type string
	// Delimiter is a colon if empty.
	Delimiter string
}

func (s Spec) kind() string      { return cmp.Or(s.Type, Glob) }
func (s Spec) delimiter() string { return cmp.Or(s.Delimiter, defaultDelimiter) }

// Spelling writes a type's name as Salt does: `Grain-PCRE` becomes `grain_pcre`.
func Spelling(tgtType string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(tgtType)), "-", "_")
}

func onPillar(tgtType string) bool {
	return tgtType == Pillar || tgtType == PillarPCRE || tgtType == PillarExact
}

func onResources(tgtType string) bool { return tgtType == ResourceType || tgtType == ManagingMinion }

func hasWildcard(glob string) bool { return strings.ContainsAny(glob, "*?[") }

// delimited reports whether the type's expression is a path and a pattern.
func delimited(tgtType string) bool {
	return tgtType == Grain || tgtType == GrainPCRE || onPillar(tgtType)
}

// Data is a minion's grains or pillar. A *value.Map is one. Its values are those of the package value,
// except that a dict which is not inside a list may be any Data.
type Data interface {
	Len() int
	Lookup(key any) (any, bool)
	All() iter.Seq2[any, any]
}

// Minion is what a target is matched against.
type Minion struct {
	ID string
	// Grains and Pillar are nil when they are not known.
	Grains, Pillar Data
	// Cached says that the master's data cache lists the minion. The master expects any other minion
	// to match an address term, and under Rules.ExpectsUncached any grain or pillar term too.
	Cached bool
}

// Match is whether a target selects a minion. The values are ordered, so that
// `and` takes the least and `or` the greatest.
type Match uint8

// The three answers. Undetermined means that the answer depends on something unknown.
const (
	No Match = iota
	Undetermined
	Yes
)

func matchIf(matched bool) Match {
	if matched {
		return Yes
	}
	return No
}
