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
		f.cause = fmt.Errorf("in nodegroup %.60q: %w", w.group, f.cause)
	}
	return f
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

// asError makes an api.InvalidTarget of the fault. source is the text that it points into.
func (f *fault) asError(source string) error {
	if f == nil {
		return nil
	}
	err := &api.Error{Code: api.InvalidTarget, Err: f.cause, Position: &f.start, Fix: apply(source, f.fix)}
	if err.Fix != nil && length(*err.Fix) <= quotedLength {
		err.Err = fmt.Errorf("%w; did you mean `%s`?", f.cause, *err.Fix)
	}
	return err
}

// quotedLength is the longest fix that an error's text repeats.
const quotedLength = 200

// apply gives the edited text, or nil if nothing is edited or nothing is left.
func apply(source string, edits []edit) *string {
	if len(edits) == 0 {
		return nil
	}
	var fixed []rune
	text := []rune(source)
	at := 0
	for _, e := range edits {
		fixed = append(fixed, text[at:e.start]...)
		fixed = append(fixed, []rune(e.text)...)
		at = e.end
	}
	fixed = append(fixed, text[at:]...)
	if len(fixed) == 0 {
		return nil
	}
	return new(string(fixed))
}

func (f *fault) withoutFix() error { return api.InvalidTarget.Errorf("%w", f.cause) }
