package target

import (
	"errors"
	"fmt"

	"github.com/saltgate/saltgate/api"
)

// ErrLimit is inside the error for a target that is past one of our limits.
// Unlike other errors, it says nothing of what Salt would do.
var ErrLimit = errors.New("the target is past a limit")

// ErrRaises is inside the error of Accepts when the minion's matcher raises an exception,
// where for other mistakes it only logs. That fails a whole top file.
var ErrRaises = errors.New("Salt raises an exception") //nolint:staticcheck // Salt is a name.

// An edit replaces a span of the target.
type edit struct {
	span
	text string
}

// A fault is why a target, or a term of it, cannot work.
type fault struct {
	span
	cause error
	// fix holds edits in order, none overlapping.
	fix []edit
}

func faultAt(p span, format string, args ...any) *fault {
	return &fault{span: p, cause: fmt.Errorf(format, args...)}
}

func pastLimit(p span, format string, args ...any) *fault {
	return faultAt(p, "%w: %s", ErrLimit, fmt.Sprintf(format, args...))
}

func (w word) fault(format string, args ...any) *fault {
	f := faultAt(w.span, format, args...)
	if w.group != "" {
		f.cause = &GroupError{w.group, f.cause}
	}
	return f
}

// GroupError is inside the error for a mistake in a nodegroup's definition, which its text may quote.
type GroupError struct {
	Name string
	Err  error
}

func (e *GroupError) Error() string { return fmt.Sprintf("in nodegroup %.60q: %s", e.Name, e.Err) }

func (e *GroupError) Unwrap() error { return e.Err }

// seenFrom gives a word's text for a message about another word: outside its nodegroup, the reference to that.
func (w word) seenFrom(other word) string {
	if w.group != "" && w.span != other.span {
		return "N@" + w.group
	}
	return w.text
}

// rewrite gives the edit that replaces the word, unless it lies in a nodegroup.
func (w word) rewrite(text string) []edit {
	if w.group != "" {
		return nil
	}
	return []edit{{w.span, text}}
}

func (f *fault) raising() *fault { return faultAt(f.span, "%w: %w", ErrRaises, f.cause) }

func (f *fault) fixedBy(edits []edit) *fault {
	f.fix = edits
	return f
}

// asError makes an api.InvalidTarget of a fault in the spec.
func (f *fault) asError(spec Spec, settings Settings) error {
	checker := fixChecker{spec: spec, settings: settings}
	fix := checker.working(apply(spec.source(), f.fix), nil)
	err := &api.Error{Code: api.InvalidTarget, Err: f.cause, Position: &f.start, Fix: fix}
	if err.Fix != nil && length(*err.Fix) <= quotedLength {
		err.Err = fmt.Errorf("%w; did you mean `%s`?", f.cause, *err.Fix)
	}
	return err
}

// quotedLength is the longest fix that an error's text repeats.
const quotedLength = 200

func (f *fault) withoutFix() error { return api.InvalidTarget.Errorf("%w", f.cause) }
