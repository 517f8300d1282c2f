// Package pyre matches text as Python 3.11 does: regular expressions in the
// dialect of its re module, and the shell patterns of fnmatch. Salt uses both
// for targets, permissions and file filters. It imports nothing of ours.
package pyre

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/dlclark/regexp2/v2"
)

const (
	// MaxLength is the size in bytes of the longest regular expression.
	MaxLength = 16 << 10
	// MaxDepth is how deep the groups of a regular expression may nest.
	MaxDepth = 100

	matchTimeout = 100 * time.Millisecond
)

// ErrTooSlow means that a match was abandoned because it backtracks too much.
var ErrTooSlow = errors.New("the regular expression takes too long to match")

// SyntaxError says why a regular expression is refused.
type SyntaxError struct {
	Reason string
	// Offset counts the characters before the fault.
	Offset int
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("%s at position %d", e.Reason, e.Offset)
}

// Regexp is a compiled regular expression. It is safe for concurrent use.
type Regexp struct {
	source   string
	anchored *regexp2.Regexp
	floating func() (*regexp2.Regexp, error)
}

// Compile is re.compile. Its error is a *SyntaxError.
func Compile(pattern string) (*Regexp, error) {
	if len(pattern) > MaxLength {
		return nil, &SyntaxError{Reason: fmt.Sprintf("longer than %d bytes", MaxLength)}
	}
	translated, err := translate(pattern)
	if err != nil {
		return nil, err
	}
	anchored, err := build(`\A(?:` + translated + `)`)
	if err != nil {
		return nil, &SyntaxError{Reason: "too complex"}
	}
	floating := sync.OnceValues(func() (*regexp2.Regexp, error) { return build(translated) })
	return &Regexp{source: pattern, anchored: anchored, floating: floating}, nil
}

// String returns the pattern as it was written.
func (r *Regexp) String() string { return r.source }

// Match is re.match: the pattern must match at the start of text, and need not
// reach its end. The error is ErrTooSlow.
func (r *Regexp) Match(text string) (bool, error) { return run(r.anchored, text) }

// Search is re.search: the pattern may match anywhere. The error is ErrTooSlow.
func (r *Regexp) Search(text string) (bool, error) {
	re, err := r.floating()
	if err != nil {
		return false, err
	}
	return run(re, text)
}

func build(translated string) (*regexp2.Regexp, error) {
	re, err := regexp2.Compile(translated)
	if err != nil {
		return nil, err
	}
	re.MatchTimeout = matchTimeout
	return re, nil
}

func run(re *regexp2.Regexp, text string) (bool, error) {
	matched, err := re.MatchString(text)
	if errors.Is(err, regexp2.ErrMatchTimeout) {
		// The limit is on the wall clock, so a paused process can pass it
		// innocently. A runaway pattern passes it twice.
		matched, err = re.MatchString(text)
	}
	if err != nil {
		return false, ErrTooSlow
	}
	return matched, nil
}
